package main

import (
	"fmt"
	"log"
	"net/http"
)

func main() {
	prices, loads := sampleMonth()
	http.HandleFunc("GET /invoice", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, total(&Tariff{source: prices}, loads))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
