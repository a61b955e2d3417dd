package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
)

func main() {
	planner := &Planner{Geocoder: NewGeocoder(), Workers: 32}
	http.HandleFunc("GET /routes/{day}", func(w http.ResponseWriter, r *http.Request) {
		var addresses []string
		for n := range 160 {
			addresses = append(addresses, fmt.Sprintf("%d %s Street", n+1, r.PathValue("day")))
		}
		json.NewEncoder(w).Encode(map[string]any{"stops": len(addresses), "km": planner.Length(addresses)})
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:19121", nil))
}
