package index

import "testing"

func TestBuild(t *testing.T) {
	titles := make([]string, 15000)
	for i := range titles {
		titles[i] = "The quick, brown fox!"
	}
	if Build(titles)["fox"] != len(titles) {
		t.Error("foxes were lost")
	}
}
