package main

import (
	"log"
	"slices"
	"sync"
	"time"
)

type Lab struct {
	rack     *Rack
	running  sync.WaitGroup
	mu       sync.Mutex
	reported int
	flagged  []int
}

func NewLab(rack *Rack) *Lab { return &Lab{rack: rack} }

func (l *Lab) Start(analysers int) {
	for range analysers {
		l.running.Add(1)
		go l.analyse()
	}
	go func() {
		for range time.Tick(30 * time.Second) {
			log.Println("reported so far:", l.Reported())
		}
	}()
}

func (l *Lab) analyse() {
	defer l.running.Done()
	for s, ok := l.rack.Take(); ok; s, ok = l.rack.Take() {
		time.Sleep(3 * time.Millisecond)
		l.mu.Lock()
		l.reported++
		if s.Potassium < 3.5 || s.Potassium > 5.3 {
			l.flagged = append(l.flagged, s.ID)
		}
		l.mu.Unlock()
	}
}

func (l *Lab) Reported() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reported
}

func (l *Lab) Finish() []int {
	l.rack.Seal()
	l.running.Wait()
	slices.Sort(l.flagged)
	return l.flagged
}
