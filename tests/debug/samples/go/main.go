package main

import (
	"bufio"
	"fmt"
	"os"
)

type Order struct {
	customer string
	prices   []int
}

func total(prices []int) int {
	amount := 0 // @first
	for _, price := range prices {
		amount += price // @add
	}
	return amount // @return
}

func checkout(customer string) int {
	password := "hunter2"
	order := Order{customer, []int{10, 20, 30}}
	// @comment
	due := total(order.prices) // @call
	fmt.Println("total", due)  // @print
	return len(password)
}

func work(job int) {
	doubled := job * 2
	fmt.Println("worked", doubled) // @work
}

func spin() {
	turns := 0
	fmt.Println("spinning")
	for {
		turns += 1
	}
}

func explode(fuse int) {
	panic("boom") // @explode
}

func main() {
	fmt.Println("ready") // @ready
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch lines.Text() {
		case "order":
			checkout("Ada")
		case "thread":
			go work(7)
		case "spin":
			spin()
		case "crash":
			explode(3)
		case "quit":
			os.Exit(7)
		}
	}
}
