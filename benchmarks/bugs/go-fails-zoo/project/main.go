package main

import (
	"errors"
	"fmt"
)

const standardRation = 500

func feedOrder(animals ...string) (int, error) {
	total := 0
	for _, species := range animals {
		grams, err := dailyGrams(species)
		if errors.Is(err, ErrNoSheet) {
			grams = standardRation
		} else if err != nil {
			return 0, fmt.Errorf("feed order: %w", err)
		}
		total += grams
	}
	return total, nil
}

func main() {
	fmt.Println(feedOrder("otter", "tapir"))
}
