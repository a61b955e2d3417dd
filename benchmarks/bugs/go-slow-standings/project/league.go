package main

import "sort"

type Entry struct {
	Name   string
	Points int
}

type League struct {
	entries []Entry
}

func (l *League) Add(name string, points int) {
	l.entries = append(l.entries, Entry{name, points})
	l.sort()
}

func (l *League) Top(count int) []Entry {
	return l.entries[:min(count, len(l.entries))]
}

func (l *League) sort() {
	sort.SliceStable(l.entries, func(i, j int) bool {
		return l.entries[i].Points > l.entries[j].Points
	})
}
