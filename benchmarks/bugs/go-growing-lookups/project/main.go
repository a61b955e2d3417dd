package main

import (
	"fmt"
	"net/http"
)

func main() {
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, len(lookUp(r.URL.Path)))
	})
	http.ListenAndServe("127.0.0.1:8080", nil)
}
