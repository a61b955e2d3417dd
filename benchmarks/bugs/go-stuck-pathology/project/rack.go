package main

import "sync"

type Sample struct {
	ID        int
	Potassium float64
}

type Rack struct {
	mu      sync.Mutex
	changed *sync.Cond
	samples []Sample
	sealed  bool
}

func NewRack() *Rack {
	r := &Rack{}
	r.changed = sync.NewCond(&r.mu)
	return r
}

func (r *Rack) Add(s Sample) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.samples = append(r.samples, s)
	r.changed.Signal()
}

func (r *Rack) Take() (Sample, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for len(r.samples) == 0 && !r.sealed {
		r.changed.Wait()
	}
	if len(r.samples) == 0 {
		return Sample{}, false
	}
	s := r.samples[0]
	r.samples = r.samples[1:]
	return s, true
}

func (r *Rack) Seal() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sealed = true
	r.changed.Signal()
}
