package main

import (
	"strconv"
	"strings"
)

type Tariff struct {
	source string
	rates  map[string]int
}

func parseRates(source string) map[string]int {
	rates := map[string]int{}
	for _, line := range strings.Split(source, "\n") {
		code, price, _ := strings.Cut(line, ",")
		if cents, err := strconv.Atoi(price); err == nil {
			rates[code] = cents
		}
	}
	return rates
}

func (t Tariff) Rate(code string) int {
	if t.rates == nil {
		t.rates = parseRates(t.source)
	}
	return t.rates[code]
}
