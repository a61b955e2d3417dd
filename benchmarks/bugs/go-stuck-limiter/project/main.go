package main

import "net/http"

func main() {
	store := &Store{limiter: NewLimiter(3), files: map[string]string{"/readme": "Hello"}}
	http.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if err := store.Send(w, r.URL.Path); err != nil {
			http.Error(w, err.Error(), http.StatusNotFound)
		}
	})
	http.ListenAndServe("127.0.0.1:8080", nil)
}
