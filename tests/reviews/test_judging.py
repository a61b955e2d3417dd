from reflexbox.models.reviews import Finding
from reflexbox.review.ranking import finding_id, ranked
from reflexbox.review.testing import usual_command


def test_an_id_outlasts_edits_elsewhere_and_tells_equal_lines_apart():
    lines = ["a = 1", "  risky()", "risky()"]
    assert finding_id("a.py", lines, 2) == finding_id("a.py", ["import os", "a = 2", "\trisky( )"], 3)
    assert len({finding_id("a.py", lines, 2), finding_id("a.py", lines, 3), finding_id("b.py", lines, 2)}) == 3


def test_duplicates_merge_into_the_one_with_the_best_evidence():
    def finding(line, title, label, severity):
        rest = dict.fromkeys(("reason", "file", "code", "explanation", "suggestion", "question"), "")
        return Finding(id=str(line), line=line, title=title, label=label, severity=severity, dimension="UX", **rest)

    merged = ranked(
        [
            finding(50, "No bug", "refuted", "critical"),
            finding(1, "Crash", "unreproduced", "high"),
            finding(3, "Division by zero here", "unreproduced", "high"),
            finding(1, "Division by zero", "reproduced", "high"),
            finding(2, "Leaks a file", "unreproduced", "high"),
        ]
    )
    assert [(item.title, item.duplicates) for item in merged] == [
        ("Division by zero", ["Crash", "Division by zero here"]),
        ("Leaks a file", []),
        ("No bug", []),
    ]


def test_the_tests_are_those_of_the_files_own_package():
    names = ["api/go.mod", "api/a_test.go", "web/package.json", "web/a.ts", "a.rb", "spec/a_spec.rb"]
    assert usual_command("api/db/a.go", names) == "cd ./api/ && { go test ./...; }"
    assert [usual_command(name, names) for name in ("web/a.ts", "a.rb")] == [None, None]
