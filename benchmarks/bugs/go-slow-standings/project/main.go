package main

import (
	"encoding/json"
	"log"
	"net/http"
)

func main() {
	http.HandleFunc("GET /standings", func(w http.ResponseWriter, r *http.Request) {
		league := loadSeason(16000)
		json.NewEncoder(w).Encode(league.Top(10))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
