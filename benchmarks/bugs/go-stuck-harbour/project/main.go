package main

import (
	"fmt"
	"log"
	"net/http"
)

func main() {
	http.HandleFunc("GET /clearance", func(w http.ResponseWriter, r *http.Request) {
		if err := clearAll(arrivals); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		fmt.Fprintln(w, "all cleared")
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
