package main

import (
	"encoding/json"
	"fmt"
	"net/http"
)

type Rating struct {
	Stars float64 `json:"stars"`
	Count int     `json:"count"`
}

type Reviews struct {
	Base   string
	Client *http.Client
}

// Rating is zero for a product that nobody has reviewed.
func (r Reviews) Rating(product int) (Rating, error) {
	response, err := r.Client.Get(fmt.Sprintf("%s/ratings/%d", r.Base, product))
	if err != nil {
		return Rating{}, err
	}
	if response.StatusCode == http.StatusNotFound {
		return Rating{}, nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Rating{}, fmt.Errorf("reviews: %s", response.Status)
	}
	var rating Rating
	err = json.NewDecoder(response.Body).Decode(&rating)
	return rating, err
}
