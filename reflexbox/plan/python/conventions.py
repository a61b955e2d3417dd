"""How Django, Flask, FastAPI, Streamlit and Celery projects start, and the scripts that Python's tools declare."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reflexbox.plan import shell
from reflexbox.plan.adapting import SERVERS
from reflexbox.plan.files import Files, around, join, parent, string, table, within
from reflexbox.plan.findings import Candidate, Declared, Findings, Rank
from reflexbox.plan.model import Fact, Start
from reflexbox.plan.python.needs import Needs

USUAL = ("__main__.py", "main.py", "app.py", "server.py")
LIKELY = (
    "wsgi",
    "asgi",
    "streamlit_app",
    "Home",
    "main",
    "app",
    "application",
    "server",
    "run",
    "webapp",
    "api",
    "web",
)
FRAMEWORKS = {
    "Flask": r"(?:Flask|APIFlask|Quart)",
    "ASGI": r"(?:FastAPI|Starlette|Litestar)",
    "Celery": r"Celery",
}
WEB = {"django", "flask", "fastapi", "starlette", "litestar", "quart", "streamlit", "aiohttp", "tornado", "bottle"}
BUILT = r"(?m)^((?!celery)\w*app|application|\w+(?= *= *create_app\()) *(?::[^=\n]+)?= *[\w.]*app\w*\("
RUNS = r"__name__ *==|\b(run|serve|serve_forever|run_app|run_simple|launch)\("
SERVES = r"(?m)^[^#\n]*\b(uvicorn\.run|socketio\.run|run_app|run_simple|app(lication)?\.listen)\("
SERVES_FLASK = r"(?ms)\A(?=.*\b(Flask|create_app)\().*^[ \t]*app\.run\("
WORKER_CLASS = r"\bgunicorn .*(?<= )(?:-k|--worker-class)[ =]?['\"]?(gevent|eventlet|tornado|uvicorn(?:_worker)?)\b"
JOBS = r"(^|/)(tasks|jobs|cli|commands|seed\w*)\.py$"
DJANGO_SCRIPT = r"(?m)^[ \t]*(from django|import django)"
HANDS_ON = r"^[ \t]*from \w+ import manage$"
MAX_READ = 300


@dataclass(frozen=True)
class Application:
    kind: str
    file: str
    name: str
    """Its variable, or a factory with its brackets."""
    source: str


def usual(files: Files, folder: str) -> Candidate | None:
    """The folder's main file. One that only defines a web app, or only greets, comes after every other start."""
    if not (name := files.first(folder, *USUAL)):
        return None
    text = files.text(name)
    defines = re.search(rf"\b({'|'.join(FRAMEWORKS.values())}|create_app)\(", text) and not re.search(RUNS, text)
    inert = (
        defines
        or _is_imported_back(files, name)
        or (_is_streamlit(text) and "streamlit.web" not in text)
        or 'print("Hello from ' in text[:60]
    )
    serves = bool(re.search(SERVES, text) or re.search(SERVES_FLASK, text))
    start = Start(f"python3 {posixpath.basename(name)}", name, folder, entry=name, serves=serves, inferred=False)
    return Candidate(Rank.WORKER if inert else Rank.USUAL, start)


def _is_imported_back(files: Files, name: str) -> bool:
    """Run as a script, such an app is loaded twice: the import fails, or the routes go to the copy."""
    text, stem = files.text(name), posixpath.basename(name).removesuffix(".py")
    modules = re.findall(r"(?m)^(?:import (\w+)|from (\w+) import (?!\*))", text) if "Flask(" in text else []
    sources = (files.text(join(parent(name), f"{''.join(module)}.py")) for module in modules[:50])
    return any(re.search(rf"(?m)^from {stem} import ", source) for source in sources)


def scripts(found: Findings, needs: Needs) -> None:
    files, tool = found.files, table(needs.pyproject, "tool")
    tools = (("pdm", "scripts"), ("poe", "tasks"), ("taskipy", "tasks"), ("rye", "scripts"))
    declared = [("pyproject.toml", ".".join(keys), table(tool, *keys)) for keys in tools]
    for name, heading, tasks in [*declared, ("Pipfile", "scripts", table(files.toml(needs.at("Pipfile")), "scripts"))]:
        for keys, listed in ((("dev", "serve", "server", "start", "run"), found.starts), (("test",), found.tests)):
            if key := next((key for key in keys if key in tasks), None):
                line = string(tasks, key) or string(tasks, key, "cmd") or string(tasks, key, "shell")
                listed.append(Declared(Rank.SCRIPT, line, files.cite(needs.at(name), heading, key), needs.folder))


def starts(found: Findings, needs: Needs, folder: str) -> Iterator[Candidate]:
    files, names = found.files, needs.names()
    if manage := django_script(files, folder):
        command = "python manage.py runserver --noreload"
        yield Candidate(Rank.CONVENTION, Start(command, manage, parent(manage), serves=True))
    elif "flask-script" in names and "Manager(" in files.text(script := join(folder, "manage.py")):
        yield Candidate(Rank.CONVENTION, Start("python manage.py runserver", script, folder, serves=True))
    elif not needs.packaged or names.keys() & {*WEB, *SERVERS, "celery"}:
        yield from _frameworks(found, folder)
    for name, target in list(needs.scripts.items())[:10]:
        serves = bool(WEB & names.keys() and re.search(r"serve|web|[-_]run$", f"{name} {target}"))
        source = files.cite(files.first(needs.folder, "pyproject.toml", "setup.cfg", "setup.py") or "", target)
        yield Candidate(Rank.GUESS if serves else Rank.NEVER, Start(shlex.quote(name), source, folder, serves=serves))
    if not needs.packaged:
        yield from _guesses(files, folder)
    if not needs.scripts:
        yield from _serving_module(files, folder)


def packages(command: str, *, has_manifest: bool) -> list[str]:
    """What a start needs, though no manifest may list it."""
    words = command.split()
    implied = SERVERS | {"flask": "flask"} | ({} if has_manifest else {"manage.py": "django"})
    found = [package for word, package in implied.items() if word in words]
    if "uvicorn" in words and not has_manifest:
        found.append("fastapi")
    return [*found, *re.findall(WORKER_CLASS, command)]


def django_script(files: Files, folder: str) -> str | None:
    named = files.program(folder, r"^([^/]+/){0,2}manage\.py$")
    sign = f"{DJANGO_SCRIPT}|{HANDS_ON}" if named and files.program(folder, r"(^|/)urls\.py$") else DJANGO_SCRIPT
    return next((name for name in named if re.search(sign, files.text(name))), None)


def first_read(files: Files, folder: str) -> list[str]:
    """The files that make the web app. Small projects have their settings there."""
    return [] if django_script(files, folder) else [app.file for app in _applications(files, folder)[:3]]


def flask_app(files: Files, folder: str, place: str) -> Fact | None:
    """What `FLASK_APP` must be for a command that runs in `place`."""
    apps = (app for app in _applications(files, folder) if app.kind == "Flask")
    return next((Fact(_flask_app(app, place), app.source) for app in apps), None)


def _frameworks(found: Findings, folder: str) -> Iterator[Candidate]:
    """The likeliest application of each kind, or several where they are equally likely."""
    files, best = found.files, dict[str, tuple[int, ...]]()
    if named := found.env.get("FLASK_APP"):
        best["Flask"] = ()
        yield _flask(named, folder)
    for app in _applications(files, folder):
        if best.setdefault(app.kind, _likelihood(app.file)) != _likelihood(app.file):
            continue
        place, module = _module(files, app.file, folder)
        rank = Rank.CONVENTION if next(iter(best)) == app.kind else Rank.GUESS
        if app.kind == "Flask":
            yield replace(_flask(Fact(_flask_app(app, place), app.source), place), rank=rank)
        elif app.kind == "ASGI":
            target = f"--factory {module}:{app.name[:-2]}" if app.name.endswith("()") else f"{module}:{app.name}"
            yield Candidate(rank, Start(f"uvicorn {target}", app.source, place, serves=True))
        elif app.kind == "Streamlit":
            command = f"streamlit run {shlex.quote(within(folder, app.file))} --server.headless true"
            yield Candidate(rank, Start(f"{command} --browser.gatherUsageStats false", app.source, folder, serves=True))
        else:
            yield Candidate(Rank.WORKER, Start(f"celery -A {module} worker --loglevel INFO", app.source, place))


def _flask(app: Fact, folder: str) -> Candidate:
    command = f"FLASK_APP={shlex.quote(app.value)} flask run --no-reload --no-debugger"
    env = {"FLASK_APP": app, "FLASK_DEBUG": Fact("1", app.source)}
    return Candidate(Rank.CONVENTION, Start(command, app.source, folder, serves=True), env=env)


def _flask_app(app: Application, folder: str) -> str:
    """Flask takes a path, and finds the package that it is in by itself."""
    path = within(folder, app.file).removesuffix("/__init__.py")
    return path if app.name in ("app", "application", "create_app()", "make_app()") else f"{path}:{app.name}"


def _applications(files: Files, folder: str) -> list[Application]:
    """The likeliest first. An object that is made by a factory is of the kind that the project's factory makes."""
    names = sorted(files.program(folder, r"^(?!(.*/)?(test_|conftest|(setup|env)\.py))[\w./ -]*\.py$"), key=_likelihood)
    texts = {name: files.text(name) for name in names[:MAX_READ]}
    made = {
        name: kind for kind, call in reversed(FRAMEWORKS.items()) for name, text in texts.items()
        if re.search(rf"(?m)^(?:[^#>\n]*(?:=|return) *(?:\w+\.)?{call}\(|class \w+\((?:\w+\.)?{call}\))", text)
    }  # fmt: skip
    web = next((made[name] for name in texts if made.get(name, "Celery") != "Celery"), None)
    found = []
    for name, text in texts.items():
        kind, call = made.get(name), FRAMEWORKS.get(made.get(name, ""), "$^")
        if direct := re.search(rf"(?m)^(\w+) *(?::[^=\n]+)?= *(?:\w+\.)?{call}\(", text):
            found.append(Application(str(kind), name, direct[1], files.cite_at(name, direct.start())))
        elif (
            web
            and not (re.search("celery|worker", name) or "django.core." in text)
            and (built := re.search(BUILT, text))
        ):
            found.append(Application(web, name, built[1], files.cite_at(name, built.start())))
        elif kind == web and (factory := re.search(r"(?m)^def ((?:create|make|get)_app\w*)\((?!\s*\w+\s*[,)])", text)):
            found += [Application(web, name, f"{factory[1]}()", files.cite_at(name, factory.start()))] if web else []
        elif _is_streamlit(text) and "/pages/" not in f"/{name}":
            found.append(Application("Streamlit", name, "", files.cite(name, "import streamlit")))
    return sorted(
        found, key=lambda app: (app.kind == "Celery", bool(re.search(JOBS, app.file)), app.name.endswith("()"))
    )


def _likelihood(name: str) -> tuple[int, ...]:
    stem = posixpath.basename(name).removesuffix(".py")
    known = LIKELY.index(stem) if stem in LIKELY else len(LIKELY) + (stem != "__init__")
    return name.count("/") + (known > len(LIKELY)), known


def _module(files: Files, name: str, folder: str) -> tuple[str, str]:
    """The folder to run from, and the module's name as seen from there."""
    text = files.text(name)
    places = [place for place in around(parent(name)) if len(place) >= len(folder) or place == folder]
    tops = set(re.findall(r"(?m)^(?:from|import) (\w+)", text))

    def imports_from(place: str) -> bool:
        return any(files.exists(join(place, each)) for top in tops for each in (top, f"{top}.py"))

    outside = (place for place in places if not files.is_file(join(place, "__init__.py")))
    is_loose = re.search(r"(?m)^from \.", text) and not files.is_file(join(parent(name), "__init__.py"))
    fallback = parent(parent(name)) if is_loose else next(outside, folder)
    place = next(filter(imports_from, reversed(places)), fallback)
    return place, within(place, name).removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _guesses(files: Files, folder: str) -> Iterator[Candidate]:
    """A script with a telling name, the only script there is, or a package that can be run."""
    own = files.program(folder, r"^(src/|app/)?(?!setup\.py|conftest|tests?[._]|noxfile|manage\.py)[^/]+\.py$")
    runnable = [name for name in own[:MAX_READ] if re.search(RUNS, files.text(name))]
    named = [name for name in runnable if posixpath.basename(name)[:-3] in (*LIKELY, "start", "bot", "index")]
    for name in sorted(named, key=_likelihood)[:1] or runnable[:5]:
        rank = Rank.GUESS if named or len(runnable) == 1 else Rank.NEVER
        yield Candidate(rank, Start(shell.as_line(["python", within(folder, name)]), name, folder))
    for name in files.program(folder, r"^\w+/__main__\.py$")[:1]:
        yield Candidate(Rank.WORKER, Start(f"python -m {posixpath.basename(parent(name))}", name, folder))


def _serving_module(files: Files, folder: str) -> Iterator[Candidate]:
    """Of a package, as aiohttp's and Tornado's apps have."""
    for name in files.program(folder, r"^(?!examples?/|demos?/|tests?/)\w+/(main|app|server|run)\.py$")[:5]:
        text, is_packaged = files.text(name), files.is_file(join(parent(name), "__init__.py"))
        if is_packaged and "__main__" in text and re.search(SERVES, text):
            module = within(folder, name).removesuffix(".py").replace("/", ".")
            yield Candidate(Rank.GUESS, Start(f"python -m {module}", name, folder, serves=True))
            return


def _is_streamlit(text: str) -> bool:
    return bool(re.search(r"(?m)^import streamlit\b", text))
