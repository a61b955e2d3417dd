package main

import "sync"

type Message struct {
	Subject string
	Body    string
}

type Outbox struct {
	mu       sync.Mutex
	messages []Message
	next     int
}

func (o *Outbox) Add(message Message) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.messages = append(o.messages, message)
}

func (o *Outbox) Drain() []Message {
	o.mu.Lock()
	defer o.mu.Unlock()
	ready := o.messages[o.next:]
	o.next = len(o.messages)
	return ready
}
