package main

import "testing"

func TestOneFailureIsForgiven(t *testing.T) {
	registry := NewRegistry("a", "b")
	registry.Failed("a")
	registry.Remove("b")
	if names := registry.Names(); len(names) != 1 || names[0] != "a" {
		t.Errorf("got %v", names)
	}
}
