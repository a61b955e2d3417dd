package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"strconv"
)

func main() {
	worklist := &Worklist{limit: 5000}

	http.HandleFunc("POST /studies/{number}", func(w http.ResponseWriter, r *http.Request) {
		number, err := strconv.Atoi(r.PathValue("number"))
		if err != nil {
			http.Error(w, "bad study number", http.StatusBadRequest)
			return
		}
		header, pixels, err := Parse(retrieve(number))
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		worklist.Add(Entry{Header: header, Exposure: exposure(pixels)})
		fmt.Fprintf(w, "queued %s\n", header.Accession)
	})
	http.HandleFunc("GET /worklist", func(w http.ResponseWriter, r *http.Request) {
		json.NewEncoder(w).Encode(worklist.Counts())
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:19221", nil))
}
