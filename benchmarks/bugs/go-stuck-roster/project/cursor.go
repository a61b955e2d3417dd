package main

type Cursor struct {
	Joined int
	ID     int
}

func (c Cursor) Precedes(m Member) bool {
	if m.Joined != c.Joined {
		return m.Joined > c.Joined
	}
	return m.ID > c.ID
}

func CursorAfter(page []Member) Cursor {
	last := page[len(page)-1]
	return Cursor{Joined: last.Joined}
}
