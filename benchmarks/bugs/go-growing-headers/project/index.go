package main

import "sync"

type Index struct {
	mu    sync.Mutex
	kinds map[string][]byte
}

func signature(content []byte) []byte {
	return content[:min(16, len(content))]
}

func (i *Index) Note(name string, kind []byte) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.kinds[name] = kind
}
