package main

type Leg struct {
	To     string
	Km     int
	Ascent int
}

type Route struct {
	Name string
	Legs []Leg
}

func (r Route) Via(legs ...Leg) Route {
	r.Legs = append(r.Legs, legs...)
	return r
}

func (r Route) Named(name string) Route {
	r.Name = name
	return r
}
