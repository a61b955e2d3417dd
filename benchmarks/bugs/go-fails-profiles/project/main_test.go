package main

import "testing"

func expect(t *testing.T, name string, want int) {
	t.Helper()
	store := Store{"admin": `{"Theme": "dark"}`, "old": "{"}
	if got := status(store, name); got != want {
		t.Errorf("status of %s = %d, want %d", name, got, want)
	}
}

func TestKnown(t *testing.T) {
	expect(t, "admin", 200)
}

func TestCorrupt(t *testing.T) {
	expect(t, "old", 500)
}

func TestUnknown(t *testing.T) {
	expect(t, "guest", 404)
}
