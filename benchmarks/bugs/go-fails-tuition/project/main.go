package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
)

func get(path string) *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	Routes(NewStore()).ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return recorder
}

func main() {
	fmt.Print(get("/invoices/amara").Body)
}
