package main

import "sync"

type Batch struct {
	wg   sync.WaitGroup
	errs chan error
}

func NewBatch() *Batch {
	return &Batch{errs: make(chan error, 1)}
}

func (b *Batch) Go(task func() error) {
	b.wg.Add(1)
	go func() {
		defer b.wg.Done()
		if err := task(); err != nil {
			b.errs <- err
		}
	}()
}

func (b *Batch) Wait() error {
	b.wg.Wait()
	close(b.errs)
	return <-b.errs
}
