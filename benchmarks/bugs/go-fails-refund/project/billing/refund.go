package billing

import "errors"

var ErrTooMuch = errors.New("more than is left")

func Refund(order *Order, cents int) error {
	if cents <= 0 {
		return errors.New("nothing to refund")
	}
	if cents > order.Left() {
		return ErrTooMuch
	}
	order.record(cents)
	return nil
}
