package main

import (
	"encoding/json"
	"log"
	"net/http"
	"sync"
)

type Yard struct {
	mu   sync.Mutex
	logs []Summary
}

func (y *Yard) grade(w http.ResponseWriter, r *http.Request) {
	summary := summarise(readScan(r.PathValue("id")))
	y.mu.Lock()
	y.logs = append(y.logs, summary)
	y.mu.Unlock()
	json.NewEncoder(w).Encode(summary)
}

func (y *Yard) list(w http.ResponseWriter, r *http.Request) {
	y.mu.Lock()
	defer y.mu.Unlock()
	json.NewEncoder(w).Encode(y.logs)
}

func main() {
	yard := &Yard{}
	http.HandleFunc("POST /scans/{id}", yard.grade)
	http.HandleFunc("GET /logs", yard.list)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
