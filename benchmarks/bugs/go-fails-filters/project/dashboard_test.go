package tracker

import "testing"

var issues = []Issue{
	{Project: "web", Assignee: "u1"},
	{Project: "web", Assignee: "u1"},
	{Project: "web", Assignee: "u1", Closed: true},
	{Project: "web", Assignee: "u2"},
	{Project: "web", Assignee: "u2", Archived: true},
	{Project: "api", Assignee: "u1", Closed: true},
}

func expect(t *testing.T, got, want Summary) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAProject(t *testing.T) {
	expect(t, Summarise(issues, "web", ""), Summary{3, 1})
}

func TestAFinishedProject(t *testing.T) {
	expect(t, Summarise(issues, "api", ""), Summary{0, 1})
}

func TestAnAssignee(t *testing.T) {
	expect(t, Summarise(issues, "web", "u1"), Summary{2, 1})
}
