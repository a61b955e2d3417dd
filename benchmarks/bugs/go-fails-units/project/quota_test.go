package quota

import "testing"

func TestFits(t *testing.T) {
	for limit, used := range map[string]int{"2K": 2000, "3M": 3000000, "1G": 900000000} {
		t.Run(limit, func(t *testing.T) {
			if !Fits(used, limit) {
				t.Errorf("%d bytes should fit", used)
			}
		})
	}
}
