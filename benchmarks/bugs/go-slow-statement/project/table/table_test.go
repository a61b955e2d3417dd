package table

import "testing"

func TestTabsInCellsBecomeSpaces(t *testing.T) {
	table := Table{Header: []string{"a", "b"}}
	table.Add("1", "x\ty")
	if got := table.String(); got != "a\tb\n1\tx y\n" {
		t.Errorf("got %q", got)
	}
}
