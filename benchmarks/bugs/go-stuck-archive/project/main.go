package main

import (
	"fmt"
	"log"
	"net/http"
)

func main() {
	notes := []Note{{1, "Order paper"}, {2, "Book the van"}}
	vault := &Vault{}
	http.HandleFunc("POST /backups", func(w http.ResponseWriter, r *http.Request) {
		size, err := vault.Put(pack(notes))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprintln(w, "stored", size, "bytes")
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
