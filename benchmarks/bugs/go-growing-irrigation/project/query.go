package main

import (
	"errors"
	"time"
)

var ErrSilent = errors.New("probe did not answer")

func Fastest(links []Link, round int) (Reading, error) {
	answers := make(chan Reading, 1)
	for _, link := range links {
		go link.Deliver(round, answers)
	}
	deadline := time.NewTimer(500 * time.Millisecond)
	defer deadline.Stop()
	select {
	case reading := <-answers:
		return reading, nil
	case <-deadline.C:
		return Reading{}, ErrSilent
	}
}
