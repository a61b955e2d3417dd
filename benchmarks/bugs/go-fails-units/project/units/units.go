package units

import "strconv"

func Bytes(text string) int {
	number, _ := strconv.Atoi(text[:len(text)-1])
	switch text[len(text)-1] {
	case 'K':
		return number << 10
	case 'M':
		return number << 20
	case 'G':
		return number << 20
	}
	return number
}
