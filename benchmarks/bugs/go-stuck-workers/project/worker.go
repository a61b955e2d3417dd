package resize

import (
	"strings"
	"sync"
)

func one(name string, done chan string, group *sync.WaitGroup) {
	if !strings.HasSuffix(name, ".png") {
		return
	}
	done <- name
	group.Done()
}
