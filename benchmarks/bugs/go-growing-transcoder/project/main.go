package main

import (
	"context"
	"log"
	"time"
)

type Job struct {
	ID      int
	Samples []byte
}

func main() {
	ctx := context.Background()
	runner := &Runner{Leases: NewLeases(2 * time.Second), Timeout: 5 * time.Second}
	for id := 1; ; id++ {
		time.Sleep(10 * time.Millisecond)
		job := &Job{ID: id, Samples: make([]byte, 8<<10)}
		if err := runner.Run(ctx, job); err != nil {
			log.Printf("job %d: %v", id, err)
		}
		if id%500 == 0 {
			log.Printf("%d jobs done", id)
		}
	}
}
