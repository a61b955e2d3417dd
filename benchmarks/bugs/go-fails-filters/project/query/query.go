// Package query filters records in memory.
package query

type Query[T any] struct {
	filters []func(T) bool
}

// Where returns a narrower query.
func (q Query[T]) Where(keep func(T) bool) Query[T] {
	return Query[T]{filters: append(q.filters, keep)}
}

func (q Query[T]) matches(record T) bool {
	for _, keep := range q.filters {
		if !keep(record) {
			return false
		}
	}
	return true
}

func (q Query[T]) Count(records []T) int {
	count := 0
	for _, record := range records {
		if q.matches(record) {
			count++
		}
	}
	return count
}
