package main

import "fmt"

func points(player int) int {
	total := 0
	for round := 1; round <= 12; round++ {
		total += player * round * 7919 % 1009
	}
	return total
}

func loadSeason(players int) *League {
	league := &League{}
	for player := 0; player < players; player++ {
		league.Add(fmt.Sprintf("player-%d", player), points(player))
	}
	return league
}
