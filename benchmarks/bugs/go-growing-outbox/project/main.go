package main

import (
	"io"
	"log"
	"net/http"
)

func main() {
	outbox := &Outbox{}
	http.HandleFunc("POST /invoices/{id}", func(w http.ResponseWriter, r *http.Request) {
		outbox.Add(renderInvoice(r.PathValue("id")))
		for _, message := range outbox.Drain() {
			io.WriteString(io.Discard, message.Body)
		}
		w.WriteHeader(http.StatusAccepted)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
