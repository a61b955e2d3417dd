package main

import "sync"

type Memo[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func NewMemo[V any]() *Memo[V] { return &Memo[V]{values: map[string]V{}} }

func (m *Memo[V]) Get(key string, load func(string) V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if value, ok := m.values[key]; ok {
		return value
	}
	value := load(key)
	m.values[key] = value
	return value
}
