package billing

type Order struct {
	Paid     int
	Refunded int
	Notes    []string
}

func (o Order) Left() int {
	return o.Paid - o.Refunded
}

func (o Order) record(cents int) {
	o.Refunded += cents
	o.Notes = append(o.Notes, "refund")
}
