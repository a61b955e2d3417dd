package main

import (
	"errors"
	"fmt"
)

var ErrNoSheet = errors.New("no sheet on file")

var diets = map[string]int{"otter": 900, "tapir": 7000}

func dailyGrams(species string) (int, error) {
	grams, ok := diets[species]
	if !ok {
		return 0, fmt.Errorf("diet for %s: %v", species, ErrNoSheet)
	}
	return grams, nil
}
