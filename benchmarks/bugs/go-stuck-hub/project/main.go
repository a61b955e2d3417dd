package main

import (
	"fmt"
	"net/http"
)

func main() {
	hub := &Hub{}
	http.HandleFunc("/join", func(w http.ResponseWriter, r *http.Request) { hub.Join() })
	http.HandleFunc("/say", func(w http.ResponseWriter, r *http.Request) { hub.Say("hello") })
	http.HandleFunc("/count", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, hub.Count()) })
	http.ListenAndServe("127.0.0.1:8080", nil)
}
