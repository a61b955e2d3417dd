package main

func Export(store *Store, pageSize int) map[string]Member {
	byEmail := map[string]Member{}
	var cursor Cursor
	for {
		page := store.Page(cursor, pageSize)
		for _, member := range page {
			byEmail[member.Email] = member
		}
		if len(page) < pageSize {
			return byEmail
		}
		cursor = CursorAfter(page)
	}
}

func CountByClub(members map[string]Member) map[string]int {
	counts := map[string]int{}
	for _, member := range members {
		counts[member.Club]++
	}
	return counts
}
