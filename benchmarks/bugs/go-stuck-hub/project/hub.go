package main

import "sync"

type Hub struct {
	mu        sync.Mutex
	listeners []chan string
}

func (h *Hub) Join() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listeners = append(h.listeners, make(chan string))
}

func (h *Hub) Say(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, listener := range h.listeners {
		listener <- text
	}
}

func (h *Hub) Count() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.listeners)
}
