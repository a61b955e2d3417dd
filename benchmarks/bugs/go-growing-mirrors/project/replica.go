package main

import (
	"bytes"
	"crypto/sha256"
	"time"
)

type Replica struct {
	Name    string
	Latency time.Duration
}

func (r Replica) Read(key string) []byte {
	time.Sleep(r.Latency)
	pattern := sha256.Sum256([]byte(key))
	return bytes.Repeat(pattern[:], 2048)
}
