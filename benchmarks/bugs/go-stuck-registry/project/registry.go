package main

import (
	"sort"
	"sync"
)

const maxFailures = 3

type Registry struct {
	mu       sync.RWMutex
	failures map[string]int
}

func NewRegistry(names ...string) *Registry {
	r := &Registry{failures: map[string]int{}}
	for _, name := range names {
		r.failures[name] = 0
	}
	return r
}

func (r *Registry) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.failures, name)
}

func (r *Registry) Failed(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, known := r.failures[name]; !known {
		return
	}
	r.failures[name]++
	if r.failures[name] >= maxFailures {
		r.Remove(name)
	}
}

func (r *Registry) Names() []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	names := []string{}
	for name := range r.failures {
		names = append(names, name)
	}
	sort.Strings(names)
	return names
}
