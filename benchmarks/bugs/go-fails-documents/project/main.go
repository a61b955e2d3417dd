package main

import "fmt"

func main() {
	service := NewService(DefaultRoles())
	for _, action := range []string{"read", "export"} {
		fmt.Println(action, service.Do("viewer", action, "handbook"))
	}
}
