package main

import "testing"

func expectOrder(t *testing.T, want int, animals ...string) {
	t.Helper()
	got, err := feedOrder(animals...)
	if err != nil || got != want {
		t.Fatalf("got %d, %v; want %d", got, err, want)
	}
}

func TestEmptyEnclosure(t *testing.T) {
	expectOrder(t, 0)
}

func TestPair(t *testing.T) {
	expectOrder(t, 1800, "otter", "otter")
}

func TestMixedEnclosure(t *testing.T) {
	expectOrder(t, 7900, "otter", "tapir")
}

func TestNewArrival(t *testing.T) {
	expectOrder(t, 1400, "otter", "quokka")
}
