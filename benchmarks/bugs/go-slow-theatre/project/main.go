package main

import (
	"encoding/json"
	"log"
	"net/http"
)

func main() {
	office := NewBoxOffice(Agency{})
	tour := autumnTour()

	http.HandleFunc("GET /tour", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(tour)
	})
	http.HandleFunc("GET /tour/sales", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(summarise(office, tour))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:19220", nil))
}
