"""Whether a Go, Rust or .NET folder is a program. Which one it is, the language's own tools say at the build."""

import re

from reflexbox.plan.files import Files, around, within
from reflexbox.plan.findings import Candidate, Rank
from reflexbox.plan.model import Start, Step

RUNS = {"go": "go run .", "rust": "cargo run", "dotnet": "dotnet run"}
TESTS = {"go": "go test ./...", "rust": "cargo test --no-fail-fast", "dotnet": "dotnet test --no-restore"}
RUNNABLE = r"(?i)<OutputType>\s*(Win)?Exe|Microsoft\.NET\.Sdk\.(Web|Worker)"
SIGNS = {
    "go": {r"^(cmd/[^/]+/)?[^/]+(?<!_test)\.go$": r"(?m)\A(?!(?s:.*)^//go:build ignore)(?s:.*)^package main\b"},
    "rust": {r"(^|/)(main|bin/[^/]+)\.rs$": "", r"(^|/)Cargo\.toml$": r"\[\[bin\]\]"},
    "dotnet": {r"\.[cf]sproj$": RUNNABLE},
}
"""What the name and the text of a program's file match."""
MANIFESTS = {"go": ("go.mod",), "rust": ("Cargo.toml",), "dotnet": ("*.sln*", "*.[cf]sproj")}
NOT_THE_PROGRAM = r"(?i)(^|/)(examples|fuzz)/|^(tests?|bench(es|marks?)?|xtask)/"
MAX_READ = 200


def start(files: Files, language: str, folder: str) -> Candidate | None:
    above = (files.first(place, *MANIFESTS[language]) for place in around(folder))
    manifest = next(filter(None, above), None)
    scope = [name for name in files.below(folder) if not re.search(NOT_THE_PROGRAM, within(folder, name))]
    for pattern, content in SIGNS[language].items():
        named = [name for name in scope if re.search(pattern, name.removeprefix(f"{folder}/"))]
        if found := next((name for name in named[:MAX_READ] if re.search(content, files.text(name))), None):
            return Candidate(Rank.USUAL, Start(RUNS[language], found, folder, entry=folder, inferred=False))
    if manifest and not files.first(folder, *MANIFESTS[language]) and language != "go":  # a folder within a package
        return Candidate(Rank.USUAL, Start(RUNS[language], manifest, folder, entry=folder, inferred=False))
    return None


def test(files: Files, language: str, folder: str) -> Step | None:
    manifest = files.first(folder, *MANIFESTS[language])
    sign = {"go": r"_test\.go$", "rust": r"\.rs$", "dotnet": r"(?i)tests?\.[cf]sproj$"}[language]
    has_tests = any(re.search(sign, name) for name in files.below(folder))
    return Step(TESTS[language], manifest, folder) if manifest and has_tests else None
