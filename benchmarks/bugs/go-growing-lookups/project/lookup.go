package main

import "time"

func upstream(key string) []byte {
	time.Sleep(5 * time.Millisecond)
	return make([]byte, 16384)
}

func lookUp(key string) []byte {
	answer := make(chan []byte)
	go func() {
		answer <- upstream(key)
	}()
	select {
	case found := <-answer:
		return found
	case <-time.After(time.Millisecond):
		return nil
	}
}
