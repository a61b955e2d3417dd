package main

import "fmt"

type Member struct {
	ID     int
	Joined int
	Email  string
	Club   string
}

type Store struct{ members []Member }

func NewStore() *Store { return &Store{} }

func (s *Store) Add(joined int, club string) {
	id := len(s.members) + 1
	s.members = append(s.members, Member{id, joined, fmt.Sprintf("m%d@example.org", id), club})
}

func (s *Store) Page(after Cursor, size int) []Member {
	var page []Member
	for _, member := range s.members {
		if after.Precedes(member) && len(page) < size {
			page = append(page, member)
		}
	}
	return page
}
