from reflexbox.files.trees import PLAIN, Content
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


def command_for(file, files):
    return usual_command(file, files, lambda names: ((name, Content(PLAIN, files[name].encode())) for name in names))


def test_the_tests_are_the_plans_for_the_files_own_package():
    files = dict.fromkeys(["api/go.mod", "api/a_test.go", "web/a.ts", "a.rb", "spec/a_spec.rb", "site/tests.py"], "")
    files |= {
        "web/package.json": "{}",
        "site/manage.py": "import django",
        "site/requirements.txt": "django",
    }
    assert command_for("api/db/a.go", files) == "cd ./api && { go test ./...\n}"
    assert "python manage.py test" in command_for("site/shop/views.py", files)
    assert [command_for(name, files) for name in ("web/a.ts", "a.rb")] == [None, None]


def test_a_stated_test_command_holds_for_the_projects_main_language_only():
    files = dict.fromkeys(["requirements.txt", "app.py", "tools/go.mod", "tools/a_test.go"], "")
    files["reflexbox.toml"] = 'test = "make check"'
    assert "make check" in command_for("app.py", files) and "go test" in command_for("tools/a.go", files)
