package main

import (
	"fmt"
	"os"
	"strings"
)

func send(batch *Batch, address string) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "@") {
		return
	}
	_, err := fmt.Fprintf(os.Stdout, "To: %s\nSubject: Opening hours\n\n", address)
	batch.Record(err == nil)
}
