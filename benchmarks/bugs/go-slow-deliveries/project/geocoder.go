package main

import (
	"hash/crc32"
	"strings"
	"time"
)

const providerLatency = 25 * time.Millisecond

type Point struct{ X, Y float64 }

type Geocoder struct{ known *Memo[Point] }

func NewGeocoder() *Geocoder { return &Geocoder{known: NewMemo[Point]()} }

func (g *Geocoder) Locate(address string) Point {
	return g.known.Get(strings.ToLower(address), askProvider)
}

func askProvider(address string) Point {
	time.Sleep(providerLatency)
	sum := crc32.ChecksumIEEE([]byte(address))
	return Point{float64(sum%100) / 10, float64(sum/100%100) / 10}
}
