package tracker

import "example.com/tracker/query"

type Issue struct {
	Project, Assignee string
	Closed, Archived  bool
}

type Summary struct{ Open, Closed int }

func scope(project, assignee string) query.Query[Issue] {
	q := query.Query[Issue]{}.
		Where(func(i Issue) bool { return !i.Archived }).
		Where(func(i Issue) bool { return i.Project == project })
	if assignee != "" {
		q = q.Where(func(i Issue) bool { return i.Assignee == assignee })
	}
	return q
}

func Summarise(issues []Issue, project, assignee string) Summary {
	base := scope(project, assignee)
	open := base.Where(func(i Issue) bool { return !i.Closed })
	closed := base.Where(func(i Issue) bool { return i.Closed })
	return Summary{Open: open.Count(issues), Closed: closed.Count(issues)}
}
