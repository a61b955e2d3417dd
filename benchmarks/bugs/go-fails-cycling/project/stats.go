package main

func (r Route) Distance() int {
	total := 0
	for _, leg := range r.Legs {
		total += leg.Km
	}
	return total
}

func (r Route) Climb() int {
	total := 0
	for _, leg := range r.Legs {
		total += leg.Ascent
	}
	return total
}

func (r Route) FeedStops() int {
	stops, since := 0, 0
	for _, leg := range r.Legs {
		since += leg.Km
		if since >= 40 {
			stops, since = stops+1, 0
		}
	}
	return stops
}
