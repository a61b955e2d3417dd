"""`.flaskenv`, and the `.env` that a project carries, or else its example."""

import io

from reflexbox.plan.files import Files
from reflexbox.plan.findings import Findings
from reflexbox.plan.model import Fact

WORDS = ("example", "sample", "template", "tpl", "dist", "default", "defaults")
EXAMPLES = [
    *(form.format(word) for word in WORDS for form in (".env.{}", ".env-{}", ".env_{}", "env.{}", "{}.env", ".{}.env")),
    *(f".env.{stage}[._-]{word}" for stage in ("dev", "development", "local") for word in WORDS[:3]),
    *(".env.dev", ".env.development", "dev.env", "development.env"),
]
MAX_CHARACTERS = 100_000


def read(found: Findings, folder: str) -> None:
    files = found.files
    example = [] if files.first(folder, ".env") else files.find(folder, *EXAMPLES)[:1]
    for name in [*files.find(folder, ".env"), *files.find(folder, ".flaskenv"), *example]:
        found.env = of_file(files, name) | found.env


def or_example(files: Files, name: str) -> str:
    """A file of variables is seldom committed, and its example is."""
    return next(filter(files.is_file, [name, *(f"{name}{mark}{word}" for word in WORDS for mark in ".-_")]), name)


def of_file(files: Files, name: str) -> dict[str, Fact]:
    if not (text := files.text(name)):
        return {}
    if len(text) > MAX_CHARACTERS:
        files.refuse(name, f"is over the limit of {MAX_CHARACTERS:,} characters")
        return {}
    from dotenv.parser import parse_stream

    env = {}
    for binding in parse_stream(io.StringIO(text)):
        written = binding.original.string
        line = binding.original.line + written[: len(written) - len(written.lstrip())].count("\n")
        if binding.error:
            files.refuse(name, "has a line that is not NAME=value", line)
        elif binding.key:
            env[binding.key] = Fact(binding.value or "", f"{name}:{line}")
    return env
