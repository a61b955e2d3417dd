package main

import "fmt"

func main() {
	store := NewStore()
	for day := 1; day <= 120; day++ {
		store.Add(day, "chess")
	}
	for range 90 {
		store.Add(121, "rowing")
	}
	for day := 122; day <= 150; day++ {
		store.Add(day, "tennis")
	}

	fmt.Println("exporting roster")
	members := Export(store, 50)
	fmt.Println(len(members), "members", CountByClub(members))
}
