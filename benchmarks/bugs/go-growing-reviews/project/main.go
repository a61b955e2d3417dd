package main

import (
	"encoding/json"
	"log"
	"net/http"
	"path"
	"strconv"
)

const address = "127.0.0.1:18120"

// demoRatings stands in for the reviews service in development.
func demoRatings(w http.ResponseWriter, r *http.Request) {
	if id, _ := strconv.Atoi(path.Base(r.URL.Path)); id%3 != 0 {
		http.NotFound(w, r)
		return
	}
	json.NewEncoder(w).Encode(Rating{Stars: 4.5, Count: 12})
}

func product(reviews Reviews) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.Atoi(path.Base(r.URL.Path))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		rating, err := reviews.Rating(id)
		if err != nil {
			log.Print(err)
		}
		json.NewEncoder(w).Encode(map[string]any{"id": id, "rating": rating})
	}
}

func main() {
	http.HandleFunc("/ratings/", demoRatings)
	http.Handle("/products/", product(Reviews{Base: "http://" + address, Client: &http.Client{}}))
	log.Fatal(http.ListenAndServe(address, nil))
}
