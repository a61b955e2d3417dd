package main

import (
	"fmt"
	"time"
)

func main() {
	rack := NewRack()
	lab := NewLab(rack)
	lab.Start(3)

	for n := 1; n <= 24; n++ {
		rack.Add(Sample{ID: n, Potassium: 3.2 + float64(n%9)*0.3})
	}
	fmt.Println("morning round loaded")
	for lab.Reported() < 24 {
		time.Sleep(20 * time.Millisecond)
	}

	flagged := lab.Finish()
	fmt.Println("samples for review:", flagged)
}
