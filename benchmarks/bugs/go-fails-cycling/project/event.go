package main

func opening() Route {
	return Route{}.
		Via(Leg{"Askwith", 12, 140}).
		Via(Leg{"Bolton Abbey", 14, 180}).
		Via(Leg{"Burnsall", 10, 160})
}

func Sportive() []Route {
	start := opening()
	return []Route{
		start.Via(Leg{"Ilkley", 22, 150}).Named("short"),
		start.Via(Leg{"Pateley Bridge", 31, 520}).Via(Leg{"Ilkley", 28, 410}).Named("medium"),
		start.Via(Leg{"Hawes", 48, 790}, Leg{"Ilkley", 70, 900}).Named("long"),
	}
}
