package main

import (
	"fmt"
	"io"
)

type Store struct {
	limiter *Limiter
	files   map[string]string
}

func (s *Store) Send(w io.Writer, name string) error {
	s.limiter.Enter()
	text, found := s.files[name]
	if !found {
		return fmt.Errorf("no file %s", name)
	}
	_, err := io.WriteString(w, text)
	s.limiter.Leave()
	return err
}
