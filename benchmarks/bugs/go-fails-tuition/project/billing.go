package main

import (
	"errors"
	"fmt"
	"net/http"
)

const poundsPerCredit = 75

func amountDue(store *Store, student string) (int, error) {
	credits, err := store.Credits(student)
	if err != nil {
		return 0, err
	}
	percent, err := store.Bursary(student)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return 0, err
	}
	return credits * poundsPerCredit * (100 - percent) / 100, nil
}

func Routes(store *Store) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /invoices/{student}", func(w http.ResponseWriter, r *http.Request) {
		due, err := amountDue(store, r.PathValue("student"))
		switch {
		case errors.Is(err, ErrNotFound):
			http.NotFound(w, r)
		case err != nil:
			http.Error(w, "internal error", http.StatusInternalServerError)
		default:
			fmt.Fprintln(w, due)
		}
	})
	return mux
}
