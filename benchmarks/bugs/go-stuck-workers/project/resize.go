package resize

import "sync"

func All(names []string) int {
	var group sync.WaitGroup
	done := make(chan string, len(names))
	for _, name := range names {
		group.Add(1)
		go one(name, done, &group)
	}
	group.Wait()
	return len(done)
}
