package main

import (
	"slices"
	"strings"
)

type Role struct {
	Name   string
	Grants []string
}

func ParseRole(name, spec string) Role {
	role := Role{Name: name}
	for _, grant := range strings.Split(spec, ",") {
		role.Grants = append(role.Grants, strings.TrimSpace(grant))
	}
	return role
}

func (r Role) Extend(name string, extra ...string) Role {
	return Role{Name: name, Grants: append(r.Grants, extra...)}
}

func (r Role) Allows(action string) bool {
	return slices.Contains(r.Grants, action)
}
