package main

import "sync"

type BoxOffice struct {
	agency Agency
	mu     sync.Mutex
	sold   map[string]int
}

func NewBoxOffice(agency Agency) *BoxOffice {
	return &BoxOffice{agency: agency, sold: map[string]int{}}
}

func (b *BoxOffice) Refresh(show Show) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := b.agency.Sold(show.Code)
	b.sold[show.Code] = min(max(count, b.sold[show.Code]), show.Seats)
	return b.sold[show.Code]
}
