package main

type Channel interface {
	Send(to, text string) error
}

type Channels struct {
	Mail Channel
	Text Channel
}

func BuildChannels(clinic Clinic) Channels {
	var channels Channels
	channels.Mail = &Mailer{from: clinic.MailFrom}
	channels.Text = newSMS(clinic.SMSSender)
	return channels
}
