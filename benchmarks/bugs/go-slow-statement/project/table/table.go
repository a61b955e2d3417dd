// Package table writes tab-separated text.
package table

import "strings"

var blanks = strings.NewReplacer("\t", " ", "\n", " ")

type Table struct {
	Header []string
	rows   [][]string
}

func (t *Table) Add(cells ...string) {
	t.rows = append(t.rows, cells)
}

func line(cells []string) string {
	clean := make([]string, len(cells))
	for i, cell := range cells {
		clean[i] = blanks.Replace(cell)
	}
	return strings.Join(clean, "\t") + "\n"
}

func (t *Table) String() string {
	out := line(t.Header)
	for _, row := range t.rows {
		out += line(row)
	}
	return out
}
