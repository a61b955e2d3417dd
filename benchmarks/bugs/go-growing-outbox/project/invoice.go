package main

import (
	"fmt"
	"strings"
)

func renderInvoice(id string) Message {
	var body strings.Builder
	for line := 1; line <= 1200; line++ {
		fmt.Fprintf(&body, "%s/%04d metered call, national rate %8d\n", id, line, line*13%500)
	}
	return Message{Subject: "Invoice " + id, Body: body.String()}
}
