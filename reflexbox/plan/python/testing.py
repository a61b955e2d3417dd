"""How a Python project's tests are run, and what that needs beyond its own manifests."""

import re
import shlex
from dataclasses import replace

from reflexbox.plan.files import around, parent, table, within
from reflexbox.plan.model import Step
from reflexbox.plan.python.conventions import django_script
from reflexbox.plan.python.limits import pins
from reflexbox.plan.python.needs import Needs

TEST_FILE = r"(^|/)(tests?_[^/]*|[^/]*_tests?|tests?)\.py$"
FOUND_BY_PYTEST = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
DJANGO_ASKING = r"\b(manage\.py|django|django-admin) test(?!\S|.* --no-?input\b)"
PLUGINS = {
    r"--cov\b": "pytest-cov",
    r"addopts.*(-n|--numprocesses)\b": "pytest-xdist",
    r"(?m)^DJANGO_SETTINGS_MODULE\b|--ds=": "pytest-django",
    r"\basyncio[-_]mode\b": "pytest-asyncio",
    r"(?m)addopts.*--timeout\b|^timeout *=": "pytest-timeout",
}


def usual(needs: Needs, folder: str) -> Step | None:
    files = needs.files
    tests = [name for name in files.below(folder) if re.search(TEST_FILE, name)]
    tests.sort(key=lambda name: (not re.match("tests?/", within(folder, name)), not re.search("(^|/)tests?/", name)))
    if not tests:
        return None
    if member := _member(needs, folder, tests[0]):
        inner = Needs(files, member)
        inner.read(inner.at("pyproject.toml"))
        return usual(inner, member)
    has_plugin = "pytest-django" in (*needs.names(development=True), *packages(needs, "pytest"))
    if not has_plugin and (step := _by_django(needs, folder, tests[0])):
        return step
    top = [name for name in ("tests", "test") if tests[0].startswith(f"{needs.at(name)}/") and folder == needs.folder]
    options = [] if "testpaths" in _configuration(needs) else top
    if "python_files" not in _configuration(needs) and not any(re.search(FOUND_BY_PYTEST, name) for name in tests):
        options += ["-o", "python_files=*test*.py"]
    return Step(shlex.join(["python", "-m", "pytest", *options]), tests[0], folder)


def _member(needs: Needs, folder: str, test: str) -> str | None:
    """The package of a workspace that the test is in, unless pytest is set up for the whole."""
    if "workspace" not in table(needs.pyproject, "tool", "uv") or _configuration(needs):
        return None
    inside = (place for place in around(parent(test)) if place not in around(folder))
    return next((place for place in inside if needs.files.first(place, "pyproject.toml")), None)


def _by_django(needs: Needs, folder: str, source: str) -> Step | None:
    """An app's tests, with its settings for tests if it has any; or a library's, which have settings among them."""
    files = needs.files
    manage = django_script(files, folder)
    if manage and not (needs.packaged and source.startswith(needs.at("tests/")) and parent(manage) != folder):
        own = files.program(parent(manage), r"^[\w/]*(settings[/_]test(s|ing)?|test_settings)\.py$")
        own = [name for name in own if re.search(r"(?m)^from \S+ import \*", files.text(name))]
        options = [f"--settings={_module(parent(manage), name)}" for name in own[:1]]
        return Step(" ".join(["python manage.py test", *options]), manage, parent(manage))
    if "django" not in needs.names() or "pytest" in needs.names(development=True):
        return None
    if runner := files.first(folder, "runtests.py", "tests/runtests.py"):
        return Step(f"python {within(folder, runner)}", runner, folder)
    settings = files.first(folder, "tests/settings.py", "tests/test_settings.py")
    return Step(f"python -m django test --settings={_module(folder, settings)}", source, folder) if settings else None


def _module(folder: str, name: str) -> str:
    return within(folder, name).removesuffix(".py").replace("/", ".")


def tolerant(needs: Needs, step: Step) -> Step:
    """One module that cannot be imported must not stop the others, nor a newer pytest's own warnings all of them.

    A run of Django's that was killed leaves its database, and the next would ask whether to delete that.
    """
    if " -m pytest" not in step.command:
        return replace(step, command=re.sub(DJANGO_ASKING, r"\g<0> --noinput", step.command, count=1))
    options = ["--continue-on-collection-errors"]
    if re.search(r"(?m)^[^#\n]*--cov\b", _configuration(needs)):  # it fails a partial run, and disables breakpoints
        options.append("--no-cov")
    if re.search(r"filterwarnings\W*error\b", _configuration(needs)) and "pytest" not in pins(needs):
        options.append("-Wdefault::pytest.PytestDeprecationWarning")
    return replace(step, command=" ".join([step.command, *options]))


def packages(needs: Needs, command: str) -> list[str]:
    """The runner that the command uses, and the plugins that its options need."""
    if "pytest" not in command:
        return re.findall(r"\bnose2\b", command)[:1]
    options = f"{_configuration(needs)}\n{command}"
    return ["pytest", *(name for sign, name in PLUGINS.items() if re.search(sign, options))]


def _configuration(needs: Needs) -> str:
    texts = (needs.files.text(needs.at(name)) for name in ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"))
    sections = (re.search(r"(?ms)^\[(?:tool[.:])?pytest\b.{0,5000}?(?=^\[|\Z)", text) for text in texts)
    return next((section[0] for section in sections if section), "")
