package main

import "fmt"

func main() {
	for _, ride := range Sportive() {
		fmt.Printf("%-7s %3d km %4d m, %d feed stops\n", ride.Name, ride.Distance(), ride.Climb(), ride.FeedStops())
	}
}
