package main

type Limiter struct {
	slots chan struct{}
}

func NewLimiter(size int) *Limiter {
	return &Limiter{slots: make(chan struct{}, size)}
}

func (l *Limiter) Enter() {
	l.slots <- struct{}{}
}

func (l *Limiter) Leave() {
	<-l.slots
}
