package main

import "testing"

func check(t *testing.T, path string, status int, body string) {
	t.Helper()
	if got := get(path); got.Code != status || got.Body.String() != body {
		t.Fatalf("%s: got %d %q, want %d %q", path, got.Code, got.Body, status, body)
	}
}

func TestFullTimeInvoice(t *testing.T) { check(t, "/invoices/amara", 200, "3375\n") }

func TestPartTimeInvoice(t *testing.T) { check(t, "/invoices/ben", 200, "3000\n") }

func TestUnknownStudent(t *testing.T) { check(t, "/invoices/zed", 404, "404 page not found\n") }
