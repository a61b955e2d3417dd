package main

import (
	"fmt"
	"hash/crc32"
	"log"
	"net/http"
	"time"
)

func main() {
	replicas := []Replica{
		{Name: "near", Latency: time.Millisecond},
		{Name: "middle", Latency: 2 * time.Millisecond},
		{Name: "far", Latency: 4 * time.Millisecond},
	}
	http.HandleFunc("GET /tiles/{key}", func(w http.ResponseWriter, r *http.Request) {
		tile := first(replicas, r.PathValue("key"))
		fmt.Fprintf(w, "%d %08x\n", len(tile), crc32.ChecksumIEEE(tile))
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
