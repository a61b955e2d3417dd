package main

import (
	"context"
	"time"
)

type Runner struct {
	Leases  *Leases
	Timeout time.Duration
	sizes   []int
}

func (r *Runner) Run(ctx context.Context, job *Job) error {
	jobCtx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	r.Leases.Hold(ctx, job)

	out, err := downsample(jobCtx, job.Samples)
	if err != nil {
		return err
	}
	r.sizes = append(r.sizes, len(out))
	if len(r.sizes) > 64 {
		r.sizes = r.sizes[1:]
	}
	return nil
}

func downsample(ctx context.Context, samples []byte) ([]byte, error) {
	out := make([]byte, 0, len(samples)/2)
	for i := 0; i+1 < len(samples); i += 2 {
		out = append(out, samples[i]/2+samples[i+1]/2)
	}
	return out, ctx.Err()
}
