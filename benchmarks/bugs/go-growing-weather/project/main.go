package main

import (
	"encoding/json"
	"log"
	"net/http"
	"sync/atomic"
	"time"
)

func main() {
	if err := startStations("127.0.0.1:19123"); err != nil {
		log.Fatal(err)
	}
	client := &Client{Base: "http://127.0.0.1:19123", Timeout: 2 * time.Second}
	var served atomic.Int64

	http.HandleFunc("GET /forecast/{station}", func(w http.ResponseWriter, r *http.Request) {
		reading, err := client.Latest(r.Context(), r.PathValue("station"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		outlook := "fair"
		if reading.Pressure < 1000 {
			outlook = "rain"
		}
		json.NewEncoder(w).Encode(map[string]any{"outlook": outlook, "serial": served.Add(1)})
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:19122", nil))
}
