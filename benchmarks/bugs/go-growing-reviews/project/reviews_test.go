package main

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

type direct struct{}

func (direct) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	demoRatings(recorder, r)
	return recorder.Result(), nil
}

func TestRating(t *testing.T) {
	reviews := Reviews{Base: "http://reviews.test", Client: &http.Client{Transport: direct{}}}
	for product, count := range map[int]int{3: 12, 4: 0} {
		if rating, err := reviews.Rating(product); err != nil || rating.Count != count {
			t.Errorf("product %d: %+v, %v", product, rating, err)
		}
	}
}
