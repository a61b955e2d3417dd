package main

import (
	"log"
	"os"
)

type Clinic struct {
	MailFrom  string
	SMSSender string
}

var clinics = map[string]Clinic{
	"central":  {MailFrom: "desk@central.example", SMSSender: "CENTRAL"},
	"hillside": {MailFrom: "hello@hillside.example"},
}

func main() {
	name := "central"
	if len(os.Args) > 1 {
		name = os.Args[1]
	}
	clinic, ok := clinics[name]
	if !ok {
		log.Fatalf("unknown clinic %q", name)
	}
	tomorrow := []Appointment{
		{Patient: "Ida", Email: "ida@example.org", At: "09:00"},
		{Patient: "Omar", Email: "omar@example.org", Phone: "555-0101", At: "09:30"},
		{Patient: "Wen", Email: "wen@example.org", At: "11:15"},
	}
	if err := Remind(BuildChannels(clinic), tomorrow); err != nil {
		log.Fatal(err)
	}
}
