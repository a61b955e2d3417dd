package main

import (
	"fmt"
	"log"
	"net/http"
)

var lists = map[string][]string{
	"staff":     {"desk@example.com", "depot@example.com"},
	"customers": {"shop@example.com", "cafe.example.com", "farm@example.com"},
}

func main() {
	http.HandleFunc("POST /lists/{name}", func(w http.ResponseWriter, r *http.Request) {
		addresses := lists[r.PathValue("name")]
		batch := NewBatch(len(addresses))
		for _, address := range addresses {
			go send(batch, address)
		}
		fmt.Fprintln(w, batch.Wait(), "sent")
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
