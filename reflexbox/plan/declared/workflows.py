"""GitHub's workflows: how the job that tests is set up, and the versions that it tests on."""

import re

from reflexbox.plan.declared import compose, dockerfile
from reflexbox.plan.files import Table, items, join, string, strings, table
from reflexbox.plan.findings import Declared, Findings, Rank
from reflexbox.plan.model import Fact

TESTING = r"\b(pytest|unittest|nose2|tox|nox|manage\.py test|(make|npm|npm run|yarn|pnpm|cargo|go|dotnet) test)\b"
MAX_WORKFLOWS, MAX_ITEMS = 4, 40


def read(found: Findings, folder: str) -> None:
    files = found.files
    testing = [name for name in files.find(folder, ".github/workflows/*.y*ml") if re.search(TESTING, files.text(name))]
    testing.sort(key=lambda name: not re.search(r"(?i)/(tests?|ci|main|build)\.\w+$", name))
    for name in testing[:MAX_WORKFLOWS]:
        workflow = files.yaml(name)
        for key, job in list(table(workflow, "jobs").items())[:MAX_ITEMS]:
            steps = items(job, "steps")[:MAX_ITEMS]
            if any(re.search(TESTING, string(step, "run")) for step in steps):
                _read_job(found, folder, name, key, table(workflow, "env") | table(job, "env"), job)
                return


def _read_job(found: Findings, folder: str, name: str, key: str, shared: Table, job: Table) -> None:
    files = found.files
    for container in list(table(job, "services").values())[:MAX_ITEMS]:
        image = string(container, "image")
        told = {each: value for each, value in table(container, "env").items() if isinstance(value, str)}
        told = {each: value for each, value in told.items() if "${{" not in value}
        source = files.cite(name, f" {key}:", image)
        found.services += filter(None, [compose.service_of(found, image, source, told, strings(container, "ports"))])
    for step in items(job, "steps")[:MAX_ITEMS]:
        for language in ("python", "node"):
            if version := string(step, "with", f"{language}-version"):
                matrix = re.search(r"matrix\.([\w-]+)", version)
                versions = strings(job, "strategy", "matrix", matrix[1]) if matrix else [version]
                source = files.cite(name, f" {key}:", f"{language}-version")
                found.versions.setdefault(language, Fact(" ".join(versions[:MAX_ITEMS]), source))
        if script := string(step, "run").strip():
            source = files.cite(name, f" {key}:", script.splitlines()[0])
            dockerfile.note_packages(found, script, source)
            found.test_installs.append(Fact(script, source))
            if re.search(TESTING, script):
                given = list((shared | table(step, "env")).items())[:MAX_ITEMS]
                env = {variable: Fact(value, source) for variable, value in given if isinstance(value, str)}
                place = string(step, "working-directory") or string(job, "defaults", "run", "working-directory")
                found.tests.append(Declared(Rank.WORKFLOW, script, source, join(folder, place), env))
