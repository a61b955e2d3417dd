package billing

import (
	"errors"
	"testing"
)

func TestOnce(t *testing.T) {
	if err := Refund(&Order{Paid: 500}, 300); err != nil {
		t.Fatal(err)
	}
}

func TestTooMuch(t *testing.T) {
	if err := Refund(&Order{Paid: 500}, 600); !errors.Is(err, ErrTooMuch) {
		t.Fatalf("got %v", err)
	}
}

func TestTwice(t *testing.T) {
	order := &Order{Paid: 500}
	_ = Refund(order, 300)
	if err := Refund(order, 300); !errors.Is(err, ErrTooMuch) {
		t.Fatalf("got %v", err)
	}
}
