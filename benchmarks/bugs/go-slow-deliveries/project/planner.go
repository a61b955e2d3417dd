package main

import (
	"math"
	"sync"
)

type Planner struct {
	Geocoder *Geocoder
	Workers  int
}

func (p *Planner) Length(addresses []string) float64 {
	points := make([]Point, len(addresses))
	jobs := make(chan int)
	var wg sync.WaitGroup
	for range p.Workers {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for i := range jobs {
				points[i] = p.Geocoder.Locate(addresses[i])
			}
		}()
	}
	for i := range addresses {
		jobs <- i
	}
	close(jobs)
	wg.Wait()

	total := 0.0
	for i := 1; i < len(points); i++ {
		total += math.Hypot(points[i].X-points[i-1].X, points[i].Y-points[i-1].Y)
	}
	return math.Round(total)
}
