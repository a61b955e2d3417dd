package index

import "strings"

func Build(titles []string) map[string]int {
	counts := map[string]int{}
	for _, title := range titles {
		for _, word := range strings.Fields(title) {
			counts[slug(word)]++
		}
	}
	return counts
}
