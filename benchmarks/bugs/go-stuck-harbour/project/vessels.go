package main

import "fmt"

const channelDepth = 11.5

type Vessel struct {
	Name    string
	Draught float64
}

var arrivals = []Vessel{{"Petrel", 6.2}, {"Atlas", 13.1}, {"Skua", 4.8}, {"Borealis", 12.4}}

func clearAll(vessels []Vessel) error {
	batch := NewBatch()
	for _, v := range vessels {
		batch.Go(func() error {
			if v.Draught > channelDepth {
				return fmt.Errorf("%s must wait for the tide", v.Name)
			}
			return nil
		})
	}
	return batch.Wait()
}
