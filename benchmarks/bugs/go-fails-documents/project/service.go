package main

import "fmt"

func DefaultRoles() []Role {
	viewer := ParseRole("viewer", "list, read, comment")
	editor := viewer.Extend("editor", "edit")
	owner := editor.Extend("owner", "delete", "share")
	auditor := viewer.Extend("auditor", "export")
	return []Role{viewer, editor, owner, auditor}
}

type Service struct {
	roles map[string]Role
	Log   []string
}

func NewService(roles []Role) *Service {
	s := &Service{roles: map[string]Role{}}
	for _, role := range roles {
		s.roles[role.Name] = role
	}
	return s
}

func (s *Service) Do(role, action, document string) error {
	if !s.roles[role].Allows(action) {
		return fmt.Errorf("%s may not %s %s", role, action, document)
	}
	s.Log = append(s.Log, action+" "+document)
	return nil
}
