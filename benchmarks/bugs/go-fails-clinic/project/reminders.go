package main

import (
	"errors"
	"fmt"
)

type Appointment struct {
	Patient, Email, Phone, At string
}

func Remind(channels Channels, appointments []Appointment) error {
	var failures []error
	for _, a := range appointments {
		text := fmt.Sprintf("Hello %s, see you tomorrow at %s.", a.Patient, a.At)
		if a.Phone != "" && channels.Text != nil {
			failures = append(failures, channels.Text.Send(a.Phone, text))
			continue
		}
		failures = append(failures, channels.Mail.Send(a.Email, text))
	}
	return errors.Join(failures...)
}
