package resize

import "testing"

func TestAll(t *testing.T) {
	if All([]string{"a.png", "b.txt", "c.png"}) != 2 {
		t.Error("two are pictures")
	}
}
