package main

import "fmt"

const imageBytes = 256 * 512

func retrieve(number int) []byte {
	header := fmt.Sprintf("ACC%07d|%s\n", number, []string{"CT", "MR", "XR"}[uint(number)%3])
	file := make([]byte, len(header)+imageBytes)
	for n := copy(file, header); n < len(file); n++ {
		file[n] = byte(n * number)
	}
	return file
}

func exposure(pixels []byte) int {
	sum := 0
	for _, p := range pixels {
		sum += int(p)
	}
	return sum / max(len(pixels), 1)
}
