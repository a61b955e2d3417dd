"""What a Python app needs before its first start, and a clone lacks: settings, folders, tables and variables."""

import posixpath
import re
import shlex
from dataclasses import replace

from reflexbox.plan.adapting import Adapter
from reflexbox.plan.files import Files, join, parent, within
from reflexbox.plan.findings import Candidate, Findings, known
from reflexbox.plan.model import ON_DATA, Fact, Start, Step
from reflexbox.plan.python import conventions, guided
from reflexbox.plan.python.needs import Needs
from reflexbox.plan.python.settings import Settings, development_module

TABLES = r"(?:init|create|setup)[-_]?(?:db|database|tables)"
CREATES_TABLES = rf"""\.command\((?:(?:name=)?['"]({TABLES})['"]|\)\n(?: *@.*\n){{0,5}} *def ({TABLES})\()"""
CREATE_ALL = """flask shell <<< 'ext = app.extensions["sqlalchemy"]; getattr(ext, "db", ext).create_all()'"""
"""Before version 3, Flask-SQLAlchemy registered a holder in place of itself."""
NOT_AT_IMPORT = r"__name__ *==|\.command\("
MAX_READ = 300


def completed(found: Findings, adapter: Adapter, needs: Needs, folder: str, candidate: Candidate) -> Candidate:
    """With the steps and the variables that its start does not bring."""
    files, start, place = found.files, candidate.start, candidate.start.folder
    entries = conventions.first_read(files, folder)
    env, given, last = Settings(files, folder, entries).stand_ins(), candidate.env, list[Step]()
    declared = " ".join(step.command for step in candidate.prepare)
    if manage := conventions.django_script(files, folder):
        place = parent(manage)
        tables, settings = _django_tables(files, manage), Settings(files, place)
        switches = settings.switches()
        env |= switches | development_module(files, manage)
        given = {name: fact for name, fact in given.items() if name not in switches or not _is_off(fact)}
        if not any("ALLOWED_HOSTS" in name and fact.value == "*" for name, fact in (env | given).items()):
            env |= settings.local_hosts()
        if "collectstatic" not in declared and (source := settings.static_manifest()):
            last = [Step("python manage.py collectstatic --noinput", source, place, optional=True, once=True)]
    else:
        tables = _migrations(files, needs, place) or _flask_tables(files, needs, folder, place)
        tables = tables or guided.first_setup(found, adapter, needs) or _unmade_tables(files, needs, folder, start)
        if tables and (app := conventions.flask_app(files, folder, place)):
            env |= {"FLASK_APP": app}
        tables = [_for_served_app(step, start) for step in tables]
    first = [*guided.copies(found, folder), *_folders(files, place, entries)]
    steps = [*first, *([] if re.search(ON_DATA, declared) else tables), *last, *candidate.prepare]
    return replace(candidate, prepare=steps, env=env | given)


def with_drivers(needs: Needs, env: dict[str, Fact]) -> dict[str, Fact]:
    """The URLs that the plan made up, as SQLAlchemy needs them. It would look for a driver that is not installed."""
    names, files = needs.names(), needs.files
    urls = {name: fact for name, fact in env.items() if re.match(r"(postgresql|mysql|sqlite)://", fact.value)}
    made = {name: fact for name, fact in urls.items() if fact.value not in files.text(fact.source.rpartition(":")[0])}
    if not (made and names.keys() & {"sqlalchemy", "flask-sqlalchemy", "sqlmodel"}) or "django" in names:
        return env
    texts = map(files.text, files.program(needs.folder, r"\.py$")[:MAX_READ])
    is_async = any(re.search(r"\b(create_async_engine|AsyncEngine)\(", text) for text in texts)
    dialects = known()["dialects"]["async" if is_async else "plain"]
    for name, fact in made.items():
        scheme, _, rest = fact.value.partition(":")
        if driver := next((each for package, each in dialects.get(scheme, {}).items() if package in names), ""):
            made[name] = Fact(f"{scheme}+{driver}:{rest}", fact.source)
    return env | made


def _for_served_app(step: Step, start: Start) -> Step:
    """A server may be given another app than Flask's commands are, with another database."""
    served = re.search(r"\b(?:gunicorn|waitress-serve)\b.*? ([\w.]+:\w+)(?= |$)", start.command)
    is_flasks = served and step.command.startswith("flask ") and step.folder == start.folder
    return replace(step, command=f"FLASK_APP={served[1]} {step.command}") if served and is_flasks else step


def _is_off(switch: Fact) -> bool:
    """By an example or a container, which are written for production. A `.env` is a person's choice."""
    return switch.value.lower() in ("", "0", "false", "off", "no") and not switch.private


def _folders(files: Files, folder: str, entries: list[str]) -> list[Step]:
    """Git keeps no empty folder, so a clone lacks those for logs and for SQLite."""
    named = Settings(files, folder, entries).data_folders()
    missing = {name: source for name, source in named.items() if not files.exists(join(folder, name))}
    command = shlex.join(["mkdir", "-p", *missing])
    return [Step(command, source, folder, optional=True) for source in list(missing.values())[:1]]


def _django_tables(files: Files, manage: str) -> list[Step]:
    folder = parent(manage)
    steps = [Step("python manage.py migrate --noinput", manage, folder, optional=True)]
    if source := Settings(files, folder).database_cache():
        steps.append(Step("python manage.py createcachetable", source, folder, optional=True))
    models = [name for name in files.program(folder, r"^[\w/]+/models\.py$") if "class " in files.text(name)]
    if models and not any(re.search(r"migrations\w*/(\w+/)?\d\w+\.py$", name) for name in files.below(folder)):
        apps = " ".join(posixpath.basename(parent(name)) for name in models[:30])  # left to whoever clones
        steps[:0] = [Step(f"python manage.py makemigrations --noinput {apps}", models[0], folder, True, once=True)]
    return steps


def _migrations(files: Files, needs: Needs, place: str) -> list[Step]:
    names = needs.names()
    if "flask-migrate" in names and (config := files.first(place, "migrations/env.py")):
        return [Step("flask db upgrade", config, place, optional=True)]
    if "alembic" in names and (config := files.first(place, "alembic.ini", "src/alembic.ini")):
        return [Step("alembic upgrade head", config, parent(config), optional=True)]
    if (source := names.get("aerich")) and files.is_folder(join(place, "migrations")):
        return [Step("aerich upgrade", source, place, optional=True)]
    return []


def _flask_tables(files: Files, needs: Needs, folder: str, place: str) -> list[Step]:
    """The command of Flask's tutorial that creates the tables."""
    for name in files.program(folder, r"\.py$")[:MAX_READ] if "flask" in needs.names() else ():
        if (found := re.search(CREATES_TABLES, files.text(name))) and not _ships_data(files, folder):
            program = f"python {shlex.quote(within(place, name))}" if "FlaskGroup(" in found.string else "flask"
            command = f"{program} {found[1] or found[2].replace('_', '-')}"
            return [Step(command, files.cite_at(name, found.start()), place, optional=True, once=True)]
    return []


def _unmade_tables(files: Files, needs: Needs, folder: str, start: Start) -> list[Step]:
    """By a script that is named for it. Failing that, as a README has its reader do in Flask's shell."""
    place = start.folder
    if _ships_data(files, folder):
        return []
    for script in files.program(place, rf"^{TABLES}\.py$")[:1]:
        return [Step(f"python {within(place, script)}", script, place, optional=True, once=True)]
    if not (source := needs.names().get("flask-sqlalchemy")):
        return []
    texts = map(files.text, files.program(folder, r"^(?!(.*/)?(conftest|tests?[._])).*\.py$")[:MAX_READ])
    run = (text if start.command.startswith("python") else re.split(NOT_AT_IMPORT, text)[0] for text in texts)
    makes_its_own = any(re.search(r"\b(create_all|upgrade)\(", text) for text in run)
    return [] if makes_its_own else [Step(CREATE_ALL, source, place, optional=True, once=True)]


def _ships_data(files: Files, folder: str) -> bool:
    """A step that creates tables may empty them."""
    return bool(files.program(folder, r"\.(db|sqlite3?)$"))
