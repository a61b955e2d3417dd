package quota

import "example.com/quota/units"

func Fits(used int, limit string) bool {
	return used <= units.Bytes(limit)
}
