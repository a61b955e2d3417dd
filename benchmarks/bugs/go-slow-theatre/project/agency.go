package main

import (
	"hash/crc32"
	"time"
)

const roundTrip = 90 * time.Millisecond

// Agency stands in for the ticket agency's remote API.
type Agency struct{}

func (Agency) Sold(code string) int {
	time.Sleep(roundTrip)
	return 150 + int(crc32.ChecksumIEEE([]byte(code))%400)
}
