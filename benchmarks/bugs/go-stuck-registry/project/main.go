package main

import (
	"encoding/json"
	"log"
	"net/http"
)

func main() {
	registry := NewRegistry("api-1", "api-2", "api-3")
	http.HandleFunc("/instances", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(registry.Names())
	})
	http.HandleFunc("/failed", func(w http.ResponseWriter, r *http.Request) {
		registry.Failed(r.FormValue("name"))
		w.WriteHeader(http.StatusNoContent)
	})
	http.HandleFunc("/leave", func(w http.ResponseWriter, r *http.Request) {
		registry.Remove(r.FormValue("name"))
		w.WriteHeader(http.StatusNoContent)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:18118", nil))
}
