package main

import (
	"bytes"
	"errors"
)

type Header struct {
	Accession []byte
	Modality  string
}

func Parse(file []byte) (Header, []byte, error) {
	line, pixels, ok := bytes.Cut(file, []byte("\n"))
	if !ok {
		return Header{}, nil, errors.New("no header")
	}
	accession, modality, ok := bytes.Cut(line, []byte("|"))
	if !ok {
		return Header{}, nil, errors.New("no modality")
	}
	header := Header{
		Accession: bytes.TrimSpace(accession),
		Modality:  string(modality),
	}
	return header, pixels, nil
}
