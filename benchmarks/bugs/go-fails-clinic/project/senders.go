package main

import "fmt"

type Mailer struct{ from string }

func (m *Mailer) Send(to, text string) error {
	_, err := fmt.Printf("mail %s -> %s: %s\n", m.from, to, text)
	return err
}

type SMS struct {
	sender string
	limit  int
}

func newSMS(sender string) *SMS {
	if sender == "" {
		return nil
	}
	return &SMS{sender: sender, limit: 160}
}

func (s *SMS) Send(to, text string) error {
	if len(text) > s.limit {
		return fmt.Errorf("text for %s is too long", to)
	}
	_, err := fmt.Printf("sms %s -> %s: %s\n", s.sender, to, text)
	return err
}
