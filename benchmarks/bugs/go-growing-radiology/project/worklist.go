package main

import (
	"slices"
	"sync"
)

type Entry struct {
	Header   Header
	Exposure int
}

type Worklist struct {
	mu      sync.Mutex
	limit   int
	entries []Entry
}

func (w *Worklist) Add(entry Entry) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.entries) == w.limit {
		w.entries = slices.Delete(w.entries, 0, 1)
	}
	w.entries = append(w.entries, entry)
}

func (w *Worklist) Counts() map[string]int {
	w.mu.Lock()
	defer w.mu.Unlock()
	counts := map[string]int{}
	for _, entry := range w.entries {
		counts[entry.Header.Modality]++
	}
	return counts
}
