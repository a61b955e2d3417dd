package main

import (
	"math"
	"time"
)

type Reading struct {
	Moisture float64
	Raw      []byte
}

type Link struct {
	probe   string
	latency time.Duration
}

func linksFor(probe string) []Link {
	return []Link{{probe, time.Millisecond}, {probe, 4 * time.Millisecond}, {probe, 9 * time.Millisecond}}
}

func (l Link) Deliver(round int, out chan<- Reading) {
	time.Sleep(l.latency)
	raw := make([]byte, 2048)
	copy(raw, l.probe)
	out <- Reading{Moisture: 28 + 6*math.Sin(float64(round+len(l.probe))/70), Raw: raw}
}
