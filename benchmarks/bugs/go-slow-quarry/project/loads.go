package main

import (
	"fmt"
	"strings"
)

type Load struct {
	Code   string
	Tonnes int
}

func sampleMonth() (string, []Load) {
	var prices strings.Builder
	for i := 0; i < 2000; i++ {
		fmt.Fprintf(&prices, "AGG-%d,%d\n", i, 900+i%400)
	}
	loads := make([]Load, 22000)
	for i := range loads {
		loads[i] = Load{fmt.Sprintf("AGG-%d", i%2000), 8 + i%20}
	}
	return prices.String(), loads
}

func total(tariff *Tariff, loads []Load) (cents int) {
	for _, load := range loads {
		cents += load.Tonnes * tariff.Rate(load.Code)
	}
	return cents
}
