package index

import (
	"regexp"
	"strings"
)

func slug(word string) string {
	lower := strings.ToLower(word)
	other := regexp.MustCompile(`[^\p{L}\p{N}]+`)
	return other.ReplaceAllString(lower, "")
}
