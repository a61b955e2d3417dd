package main

import (
	"errors"
	"fmt"
)

var ErrNotFound = errors.New("not found")

type Table[T any] map[string]T

func (t Table[T]) Get(key string) (T, error) {
	row, ok := t[key]
	if !ok {
		return row, fmt.Errorf("key %q: %w", key, ErrNotFound)
	}
	return row, nil
}

type Store struct {
	credits   Table[int]
	bursaries Table[int]
}

func NewStore() *Store {
	return &Store{credits: Table[int]{"amara": 60, "ben": 40}, bursaries: Table[int]{"amara": 25}}
}

func (s *Store) Credits(student string) (int, error) {
	credits, err := s.credits.Get(student)
	if err != nil {
		return 0, fmt.Errorf("enrolment: %w", err)
	}
	return credits, nil
}

func (s *Store) Bursary(student string) (int, error) {
	percent, err := s.bursaries.Get(student)
	if err != nil {
		return 0, fmt.Errorf("bursary: %v", err)
	}
	return percent, nil
}
