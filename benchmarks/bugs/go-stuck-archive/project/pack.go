package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
)

type Note struct {
	ID   int
	Text string
}

func pack(notes []Note) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		compressor := gzip.NewWriter(writer)
		if err := json.NewEncoder(compressor).Encode(notes); err != nil {
			writer.CloseWithError(err)
			return
		}
		compressor.Close()
	}()
	return reader
}
