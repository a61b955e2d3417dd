package main

import (
	"bytes"
	"fmt"
	"net/http"
)

var index = Index{kinds: map[string][]byte{}}

func fetch(name string) []byte {
	return bytes.Repeat([]byte(name), 10_000)
}

func main() {
	http.HandleFunc("/upload/", func(w http.ResponseWriter, r *http.Request) {
		content := fetch(r.URL.Path)
		index.Note(r.URL.Path, signature(content))
		fmt.Fprintln(w, len(content))
	})
	http.ListenAndServe("127.0.0.1:8080", nil)
}
