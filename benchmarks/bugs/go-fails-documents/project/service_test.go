package main

import "testing"

func attempt(role, action string) error {
	return NewService(DefaultRoles()).Do(role, action, "handbook")
}

func TestViewerCannotDelete(t *testing.T) {
	if attempt("viewer", "delete") == nil {
		t.Fatal("expected a refusal")
	}
}

func TestEditorEdits(t *testing.T) {
	if err := attempt("editor", "edit"); err != nil {
		t.Fatal(err)
	}
}

func TestOwnerEdits(t *testing.T) {
	if err := attempt("owner", "edit"); err != nil {
		t.Fatal(err)
	}
}

func TestAuditorExports(t *testing.T) {
	if err := attempt("auditor", "export"); err != nil {
		t.Fatal(err)
	}
}
