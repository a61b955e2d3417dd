package main

import (
	"fmt"
	"sync"
)

type Show struct {
	Code  string
	Seats int
}

type Sales struct {
	Sold, Seats, SoldOut int
}

func autumnTour() []Show {
	shows := make([]Show, 40)
	for n := range shows {
		shows[n] = Show{Code: fmt.Sprintf("LEAR-%02d", n+1), Seats: 300 + n%4*120}
	}
	return shows
}

func summarise(office *BoxOffice, shows []Show) Sales {
	sold := make([]int, len(shows))
	var wg sync.WaitGroup
	for n, show := range shows {
		wg.Add(1)
		go func() {
			defer wg.Done()
			sold[n] = office.Refresh(show)
		}()
	}
	wg.Wait()

	var total Sales
	for n, show := range shows {
		total.Sold += sold[n]
		total.Seats += show.Seats
		if sold[n] == show.Seats {
			total.SoldOut++
		}
	}
	return total
}
