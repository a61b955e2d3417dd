package main

import (
	"context"
	"sync"
	"time"
)

type Leases struct {
	period time.Duration
	until  sync.Map
}

func NewLeases(period time.Duration) *Leases { return &Leases{period: period} }

func (l *Leases) Hold(ctx context.Context, job *Job) {
	go l.renew(ctx, job)
}

func (l *Leases) renew(ctx context.Context, job *Job) {
	ticker := time.NewTicker(l.period)
	defer ticker.Stop()
	defer l.until.Delete(job.ID)
	for {
		l.until.Store(job.ID, time.Now().Add(2*l.period))
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
