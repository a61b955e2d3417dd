package main

import (
	"fmt"
	"time"
)

func main() {
	zones := []*Zone{NewZone("barley", 24), NewZone("potatoes", 31), NewZone("onions", 27)}
	for round := 0; ; round++ {
		for _, zone := range zones {
			zone.Adjust(round)
		}
		if round%100 == 0 {
			for _, zone := range zones {
				fmt.Println(round, zone)
			}
		}
		time.Sleep(40 * time.Millisecond)
	}
}
