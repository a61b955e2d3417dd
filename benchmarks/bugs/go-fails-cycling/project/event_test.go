package main

import "testing"

func expect(t *testing.T, got, want int) {
	t.Helper()
	if got != want {
		t.Fatalf("got %d, want %d", got, want)
	}
}

func TestOpeningClimb(t *testing.T) { expect(t, opening().Climb(), 480) }

func TestShortDistance(t *testing.T) { expect(t, Sportive()[0].Distance(), 58) }

func TestMediumDistance(t *testing.T) { expect(t, Sportive()[1].Distance(), 95) }

func TestLongFeedStops(t *testing.T) { expect(t, Sportive()[2].FeedStops(), 2) }
