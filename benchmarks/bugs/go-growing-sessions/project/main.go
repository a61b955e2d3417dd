package main

import (
	"fmt"
	"net/http"

	"example.com/site/sessions"
)

func main() {
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "Hello,", sessions.Of(r).User)
	})
	http.ListenAndServe("127.0.0.1:8080", nil)
}
