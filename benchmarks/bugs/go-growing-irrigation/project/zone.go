package main

import "fmt"

type Zone struct {
	name    string
	target  float64
	links   []Link
	history []float64
	open    bool
}

func NewZone(name string, target float64) *Zone {
	return &Zone{name: name, target: target, links: linksFor(name)}
}

func (z *Zone) Adjust(round int) {
	reading, err := Fastest(z.links, round)
	if err != nil {
		z.open = false
		return
	}
	z.history = append(z.history, reading.Moisture)
	if len(z.history) > 30 {
		z.history = z.history[1:]
	}
	sum := 0.0
	for _, value := range z.history {
		sum += value
	}
	z.open = sum/float64(len(z.history)) < z.target
}

func (z *Zone) String() string {
	return fmt.Sprintf("%s valve open=%t", z.name, z.open)
}
