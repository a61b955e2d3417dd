"""Whether a Go, Rust or .NET folder is a program. Which one it is, the language's own tools say at the build."""

import re
import shlex

from reflexbox.plan.files import Files, around, join, parent, string, strings, within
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
NOT_THE_PROGRAM = r"(?i)(^|/)(examples|fuzz)/|/(tests|benches)/.*\.rs$|^(tests?|bench(es|marks?)?|xtask)/"
SERVER = r"(?m)^(axum|actix-web|rocket|warp|poem|salvo)\b|Microsoft\.NET\.Sdk\.Web"
USES_VENDOR = r"(?m)^go 1\.(1[4-9]|[2-9]\d)"
"""Go takes `vendor` unasked only for a module of 1.14 or later."""
MAX_READ = 200


def start(files: Files, language: str, folder: str) -> Candidate | None:
    above = (files.first(place, *MANIFESTS[language]) for place in around(folder))
    manifest = next(filter(None, above), None)
    scope = [name for name in files.below(folder) if not re.search(NOT_THE_PROGRAM, within(folder, name))]
    if language == "rust":
        others = _unknown_to_cargo(files, folder, scope)
        scope = [name for name in scope if not name.startswith(others)]
    if member := _member(files, language, folder, scope):
        option = "--manifest-path" if language == "rust" else "--project"
        entry = join(parent(member), "src/main.rs") if language == "rust" else member
        command = shlex.join([*RUNS[language].split(), option, within(folder, member)])
        return Candidate(Rank.USUAL, Start(command, member, folder, entry=entry, inferred=False))
    for pattern, content in SIGNS[language].items():
        named = [name for name in scope if re.search(pattern, name.removeprefix(f"{folder}/"))]
        if found := next((name for name in named[:MAX_READ] if re.search(content, files.text(name))), None):
            is_below = language == "go" and parent(found) != folder
            command = f"go run ./{within(folder, parent(found))}" if is_below else RUNS[language]
            return Candidate(Rank.USUAL, Start(command, found, folder, entry=folder, inferred=False))
    if manifest and not files.first(folder, *MANIFESTS[language]) and language != "go":  # a folder within a package
        return Candidate(Rank.USUAL, Start(RUNS[language], manifest, folder, entry=folder, inferred=False))
    return None


def _unknown_to_cargo(files: Files, folder: str, scope: list[str]) -> tuple[str, ...]:
    """The folders of the crates below a lone package, or those that a workspace excludes."""
    manifest = files.toml(join(folder, "Cargo.toml"))
    if "package" in manifest and "workspace" not in manifest:
        return tuple(name.removesuffix("Cargo.toml") for name in scope if "/Cargo.toml" in within(folder, name))
    return tuple(f"{join(folder, each)}/" for each in strings(manifest, "workspace", "exclude"))


def _member(files: Files, language: str, folder: str, scope: list[str]) -> str | None:
    """Of a workspace's several programs, the manifest of the one that its container runs, or of its only server."""
    if language == "rust" and "package" not in files.toml(join(folder, "Cargo.toml")):
        manifests = [name for name in scope if name.endswith("/Cargo.toml")][:MAX_READ]
        names = {
            name: string(files.toml(name), "package", "name")
            for name in manifests
            if files.first(parent(name), "src/main.rs")
        }
    elif language == "dotnet" and not files.first(folder, "*.[cf]sproj"):
        projects = [name for name in scope if name.endswith((".csproj", ".fsproj"))][:MAX_READ]
        names = {name: name.rpartition("/")[2][:-7] for name in projects if re.search(RUNNABLE, files.text(name))}
    else:
        return None
    commands = re.findall(r"(?m)^(?:CMD|ENTRYPOINT) .*", files.text(join(folder, "Dockerfile")))
    run = {word.removesuffix(".dll") for word in re.findall(r"[\w.-]+", " ".join(commands))}
    declared = [manifest for manifest, name in names.items() if name in run]
    likely = declared or [manifest for manifest in names if re.search(SERVER, files.text(manifest))]
    return likely[0] if len(likely) == 1 < len(names) else None


def test(files: Files, language: str, folder: str) -> Step | None:
    manifest = files.first(folder, *MANIFESTS[language])
    sign = {"go": r"_test\.go$", "rust": r"\.rs$", "dotnet": r"(?i)tests?\.[cf]sproj$"}[language]
    has_tests = any(re.search(sign, name) for name in files.below(folder))
    command = TESTS[language]
    is_vendored = language == "go" and files.is_folder(join(folder, "vendor"))
    if is_vendored and not re.search(USES_VENDOR, files.text(manifest or "")):
        command = command.replace("test", "test -mod=vendor")
    return Step(command, manifest, folder) if manifest and has_tests else None
