package main

import (
	"fmt"
	"strings"
)

func readScan(id string) string {
	var scan strings.Builder
	fmt.Fprintf(&scan, "LOG-%s\n", id)
	for mm := 0; mm < 4000; mm++ {
		state := "clear"
		if mm%700 == len(id) {
			state = "knot"
		}
		fmt.Fprintf(&scan, "%d,%d,%s\n", mm, 420-mm/50, state)
	}
	return scan.String()
}
