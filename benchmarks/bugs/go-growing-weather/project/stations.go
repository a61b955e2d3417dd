package main

import (
	"encoding/json"
	"hash/crc32"
	"net"
	"net/http"
)

type Reading struct {
	Station  string
	Pressure int
}

func startStations(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /stations/{id}", func(w http.ResponseWriter, r *http.Request) {
		id := r.PathValue("id")
		json.NewEncoder(w).Encode(Reading{id, 980 + int(crc32.ChecksumIEEE([]byte(id))%50)})
	})
	go http.Serve(listener, mux)
	return nil
}
