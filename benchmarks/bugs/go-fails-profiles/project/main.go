package main

import (
	"errors"
	"fmt"
	"net/http"
)

func status(store Store, name string) int {
	_, err := store.Profile(name)
	switch {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, ErrMissing):
		return http.StatusNotFound
	default:
		return http.StatusInternalServerError
	}
}

func main() {
	fmt.Println(status(Store{"admin": `{"Theme": "dark"}`}, "admin"))
}
