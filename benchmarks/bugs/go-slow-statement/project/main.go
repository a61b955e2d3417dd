package main

import (
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"example.com/statement/table"
)

type Payment struct {
	Day       time.Time
	Reference string
	Cents     int
}

func payments(days int) []Payment {
	start := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	var found []Payment
	for n := 0; n < days*50; n++ {
		found = append(found, Payment{start.AddDate(0, 0, n/50), fmt.Sprintf("Card payment %08d", n), 250 + n%4000})
	}
	return found
}

func euros(cents int) string {
	return fmt.Sprintf("%d.%02d", cents/100, cents%100)
}

func statement(w http.ResponseWriter, r *http.Request) {
	days, err := strconv.Atoi(r.FormValue("days"))
	if err != nil || days > 366 {
		http.Error(w, "days must be a number up to 366", http.StatusBadRequest)
		return
	}
	sheet := table.Table{Header: []string{"date", "reference", "amount", "balance"}}
	balance := 0
	for _, payment := range payments(days) {
		balance += payment.Cents
		sheet.Add(payment.Day.Format("2006-01-02"), payment.Reference, euros(payment.Cents), euros(balance))
	}
	fmt.Fprint(w, sheet.String())
}

func main() {
	http.HandleFunc("/statement", statement)
	log.Fatal(http.ListenAndServe("127.0.0.1:18119", nil))
}
