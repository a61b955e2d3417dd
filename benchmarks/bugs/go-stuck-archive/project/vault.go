package main

import (
	"io"
	"sync"
)

type Vault struct {
	mu     sync.Mutex
	latest []byte
}

func (v *Vault) Put(source io.Reader) (int, error) {
	data, err := io.ReadAll(source)
	if err != nil {
		return 0, err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.latest = data
	return len(data), nil
}
