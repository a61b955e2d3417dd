package main

import (
	"encoding/json"
	"errors"
	"fmt"
)

var ErrMissing = errors.New("no such record")

type Profile struct {
	Theme string
}

type Store map[string]string

func (s Store) read(key string, into any) error {
	text, ok := s[key]
	if !ok {
		return ErrMissing
	}
	return json.Unmarshal([]byte(text), into)
}

func (s Store) Profile(name string) (Profile, error) {
	var profile Profile
	if err := s.read(name, &profile); err != nil {
		return Profile{}, fmt.Errorf("profile %q: %v", name, err)
	}
	return profile, nil
}
