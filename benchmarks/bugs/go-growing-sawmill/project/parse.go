package main

import "strings"

type Summary struct {
	Tag   string
	Knots int
}

func summarise(scan string) Summary {
	header, body, _ := strings.Cut(scan, "\n")
	return Summary{Tag: header, Knots: strings.Count(body, "knot")}
}
