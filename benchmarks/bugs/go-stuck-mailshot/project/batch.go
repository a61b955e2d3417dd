package main

import (
	"sync"
	"sync/atomic"
)

type Batch struct {
	pending sync.WaitGroup
	sent    atomic.Int64
}

func NewBatch(size int) *Batch {
	batch := &Batch{}
	batch.pending.Add(size)
	return batch
}

func (b *Batch) Record(sent bool) {
	if sent {
		b.sent.Add(1)
	}
	b.pending.Done()
}

func (b *Batch) Wait() int64 {
	b.pending.Wait()
	return b.sent.Load()
}
