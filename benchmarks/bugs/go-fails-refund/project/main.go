package main

import (
	"fmt"

	"example.com/app/billing"
)

func main() {
	fmt.Println(billing.Refund(&billing.Order{Paid: 500}, 200))
}
