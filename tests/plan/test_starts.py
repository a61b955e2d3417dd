"""How a project starts, with what before it and which variables, by its files alone."""

import json

import pytest

from reflexbox.plan import saving, showing
from reflexbox.plan.environment import DEVELOPMENT_SECRET

FLASK = {"requirements.txt": "flask", "shop.py": "from flask import Flask\napp = Flask(__name__)"}
DJANGO = {"requirements.txt": "django", "manage.py": "from django.core.management import execute_from_command_line"}
RUNSERVER, MIGRATE = "python manage.py runserver --noreload", "python manage.py migrate --noinput"
FLASK_RUN = "flask run --no-reload --no-debugger"
TOLERANT = "--continue-on-collection-errors"


def package(dependencies="", **scripts):
    named = dict.fromkeys(dependencies.split(), "1")
    return {"package.json": json.dumps({"private": True, "scripts": scripts, "dependencies": named}, indent=1)}


def values(found):
    return {name: fact.value for name, fact in found.env.items()}


@pytest.mark.parametrize(
    ("files", "start", "source"),
    [
        ({"Procfile": "worker: python jobs.py\nweb: gunicorn shop:app"}, "gunicorn shop:app", "Procfile:2"),
        ({"Procfile": "web: gunicorn a:app", "Procfile.dev": "web: flask run"}, "flask run", "Procfile.dev:1"),
        ({"Dockerfile": 'FROM python\nCMD ["gunicorn", \\\n "shop:app"]'}, "gunicorn shop:app", "Dockerfile:2"),
        ({"Dockerfile": "FROM python\nCMD poetry run python /srv/shop.py"}, "python shop.py", "Dockerfile:2"),
        (
            {"Dockerfile": "FROM python AS dev\nCMD flask run\nFROM dev\nCMD gunicorn shop:app"},
            "flask run",
            "Dockerfile:2",
        ),
        (
            {"Dockerfile": 'FROM python\nCMD ["./go.sh"]', "go.sh": "pip install x\nexec gunicorn shop:app"},
            "gunicorn shop:app",
            "Dockerfile:2",
        ),
        (
            {"compose.yaml": "services:\n  web:\n    build: .\n    command: flask run -p ${PORT:-81}"},
            "flask run -p 81",
            "compose.yaml:4",
        ),
        (
            {".devcontainer.json": '{\n// ours\n"postAttachCommand": "flask run -p 82",\n}'},
            "flask run -p 82",
            ".devcontainer.json:3",
        ),
        ({"Makefile": "PORT ?= 83\nrun: deps\n\t@flask run -p $(PORT)"}, "flask run -p 83", "Makefile:2"),
        ({"pyproject.toml": "[tool.pdm.scripts]\ndev = 'flask run -p 84'"}, "flask run -p 84", "pyproject.toml:2"),
        ({"manage.py": "from .backend import manage_files"}, f"FLASK_APP=shop.py {FLASK_RUN}", "shop.py:2"),
        (
            {"Dockerfile": "FROM python\nCMD ./go.sh", "go.sh": "env > /etc/shop.cfg; shopd $@"},
            f"FLASK_APP=shop.py {FLASK_RUN}",
            "shop.py:2",
        ),
        ({".flaskenv": "FLASK_APP=other"}, f"FLASK_APP=other {FLASK_RUN}", ".flaskenv:1"),
        ({"Procfile": "web: gunicorn -w ${WORKERS:-2} a:app"}, "gunicorn -w ${WORKERS:-2} a:app", "Procfile:1"),
        ({"Procfile": "web: gunicorn -w $WORKERS a:app"}, f"FLASK_APP=shop.py {FLASK_RUN}", "shop.py:2"),
        ({"Procfile": "web: uwsgi shop.ini"}, f"FLASK_APP=shop.py {FLASK_RUN}", "shop.py:2"),
    ],
)
def test_a_declared_start(plan, files, start, source):
    found = plan(FLASK | files).start
    assert (found.line, found.source) == (start, source)


@pytest.mark.parametrize(
    ("files", "start"),
    [
        (DJANGO, RUNSERVER),
        (DJANGO | {"Procfile": "web: gunicorn shop.wsgi"}, RUNSERVER),
        ({f"src/{name}": text for name, text in DJANGO.items()}, f"cd src && {RUNSERVER}"),
        (
            {"requirements.txt": "flask", "shop/__init__.py": "def create_app():\n    return Flask(__name__)"},
            f"FLASK_APP=shop {FLASK_RUN}",
        ),
        (
            {
                "requirements.txt": "flask",
                "geo/flask_app.py": "APP = Flask(__name__)",
                "geo/other/wsgi.py": "import django.core.wsgi as w\napplication = w.get_wsgi_application()",
            },
            f"cd geo && FLASK_APP=flask_app.py:APP {FLASK_RUN}",
        ),
        ({"requirements.txt": "fastapi", "main.py": "api = FastAPI()"}, "uvicorn main:api"),
        ({"requirements.txt": "fastapi", "app/main.py": "from app import db\napp = FastAPI()"}, "uvicorn app.main:app"),
        (
            {"requirements.txt": "streamlit", "app.py": "import streamlit as st"},
            "streamlit run app.py --server.headless true --browser.gatherUsageStats false",
        ),
        ({"requirements.txt": "celery", "jobs.py": "app = Celery()"}, "celery -A jobs worker --loglevel INFO"),
        (
            {
                "setup.py": "setup(name='chat')",
                "chat/__init__.py": "",
                "chat/main.py": "if __name__ == '__main__':\n    web.run_app(make())",
            },
            "python -m chat.main",
        ),
        (package("express") | {"src/server.js": "app.listen(80)"}, "node src/server.js"),
        (package("next", start="next start", build="next build", dev="next dev"), "npm run dev"),
        (package("@nestjs/core", start="node dist/main", **{"start:dev": "nest start"}), "npm run start:dev"),
        (package("vite") | {"index.html": "", "main.js": ""}, "npx vite"),
    ],
)
def test_a_frameworks_start(plan, files, start):
    assert plan(files).start.line == start


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"main.py": "print()", "Procfile": "web: gunicorn shop:app"}, "main.py"),
        ({"app.py": "app = Flask()\nif __name__ == '__main__': app.run()"}, "app.py"),
        (package("express", start="node a.js", dev="nodemon a.js"), "."),
        ({"index.js": ""}, "index.js"),
        ({"go.mod": "module a", "main.go": "package main"}, "."),
        ({"Cargo.toml": "[package]", "src/main.rs": ""}, "."),
        ({"start.sh": "echo"}, "start.sh"),
    ],
)
def test_a_folders_usual_entry_starts_as_it_is(plan, files, entry):
    found = plan(files | {".env.example": "MODE=example"})
    assert (found.start.entry, found.prepare, found.env) == (entry, [], {})


def test_flags_come_before_reflexbox_toml_and_that_before_the_rest(plan):
    own = """
        command = "python own.py"
        toolchain = "python@3.10"
        packages = ["graphviz"]
        prepare = "make seed"
        test = "make check"
        env = { MODE = "own" }
    """
    files = DJANGO | {"reflexbox.toml": own, ".python-version": "3.12"}
    found = plan(files)
    assert (found.start.line, found.start.source) == ("python own.py", "reflexbox.toml:1")
    assert (found.tools[0].version, found.test.line, values(found)) == ("3.10", "make check", {"MODE": "own"})
    assert [step.line for step in found.prepare] == ["make seed"]
    found = plan(files, command="python flag.py", toolchains=["python@3.11"], packages=["jq"])
    assert (found.start.line, found.start.source, found.tools[0].version) == ("python flag.py", "--command", "3.11")
    assert [fact.value for fact in found.packages] == ["graphviz", "jq"]


@pytest.mark.parametrize(
    ("files", "steps"),
    [
        (DJANGO, [MIGRATE]),
        (FLASK | {"requirements.txt": "flask\nFlask-Migrate", "migrations/env.py": ""}, ["flask db upgrade"]),
        (FLASK | {"Procfile": "release: python shop.py seed\nweb: gunicorn shop:app"}, ["python shop.py seed"]),
        (FLASK | {"Procfile": "web: pip install x && flask seed; gunicorn shop:app"}, ["flask seed"]),
        (FLASK | {"db.py": "@app.cli.command()\ndef init_db(): ..."}, ["flask init-db"]),
        (FLASK | {"db.py": "@click.command('initdb')", "shop.db": ""}, []),
        (package("express", start="node dist/a.js", build="tsc"), ["npm run build"]),
    ],
)
def test_the_steps_that_prepare(plan, files, steps):
    assert [step.line for step in plan(files).prepare] == steps


def test_an_example_gives_its_variables_but_no_placeholder_and_no_way_to_a_service(plan, monkeypatch):
    monkeypatch.setenv("TOKEN", "the host's")
    example = """
        MODE=dev
        SECRET_KEY=
        API_KEY=<your key>
        HOST_TOKEN=${TOKEN}
        BARE_TOKEN=$TOKEN
        LD_PRELOAD=evil.so
        DATABASE_URL=postgres://db/shop
    """
    found = plan(DJANGO | {".env.example": example})
    assert list(values(found)) == ["MODE", "SECRET_KEY"]
    assert len(found.env["SECRET_KEY"].value) > 30
    assert found.services == []
    assert [fact.value.partition(":")[0] for fact in found.unused] == ["postgresql", "DATABASE_URL"]  # it has no driver


def test_a_start_that_leaves_its_port_to_the_platform_gets_one(plan):
    assert values(plan(FLASK | {"Dockerfile": "FROM python:3.12.1-slim"}))["PYTHON_VERSION"] == "3.12.1"
    assert values(plan(FLASK | {"Dockerfile": "FROM python\nCMD exec gunicorn -b :${PORT} a:app"})) == {"PORT": "8000"}


def test_a_copied_dotenv_is_used_but_neither_printed_nor_saved(plan):
    found = plan(DJANGO | {".env": "TOKEN=private", ".env.example": "OTHER=1"})
    assert values(found) == {"TOKEN": "private"}
    assert "private" not in repr([showing.whole(found), saving.keys(found)])


def test_settings_get_what_they_cannot_do_without(plan):
    settings = """
        KEY = os.environ["APP_SECRET_KEY"]
        DEBUG = os.environ.get("STAGE") == "development"
        ALLOWED_HOSTS = os.getenv("ALLOWED_HOSTS").split()
        DATABASE = env.db("DATABASE_URL")
        LOCAL = os.getenv("DEV_MODE", "0") == "1"
        PORT = env.int("PORT", default=80)
        STORAGE = "whitenoise.storage.CompressedManifestStaticFilesStorage"
    """
    found = plan(DJANGO | {"shop/settings.py": settings})
    assert values(found) == {
        "APP_SECRET_KEY": DEVELOPMENT_SECRET,
        "STAGE": "development",
        "DEV_MODE": "1",
        "ALLOWED_HOSTS": "*",
        "DATABASE_URL": "sqlite:///db.sqlite3",
    }
    assert [step.line for step in found.prepare] == [MIGRATE, "python manage.py collectstatic --noinput"]


def test_a_usual_entry_gets_only_the_variables_without_which_it_would_raise(plan):
    found = plan({"main.py": "os.environ['NAME'], os.getenv('MODE')", ".env.example": "NAME=shop\nMODE=example"})
    assert values(found) == {"NAME": "shop"}


def test_compose_gives_the_start_its_steps_and_the_services(plan):
    compose = """
        services:
          web:
            build: .
            command: sh -c "python migrate.py && python app.py"
            depends_on:
              cache: {}
            environment: {MODE: "${MODE:-dev}", CACHE_HOST: cache}
          db: {image: "postgres:16-alpine"}
          cache: {image: "redis:7"}
          mail: {image: mailhog}
    """
    found = plan({"compose.yaml": compose, "app.py": "", "migrate.py": "", "requirements.txt": "redis"})
    assert ([step.line for step in found.prepare], found.start.entry) == (["python migrate.py"], "app.py")
    services = {fact.value: fact.source for fact in found.services}
    assert services == {"postgresql@16": "compose.yaml:8", "redis@7": "compose.yaml:9"}
    assert values(found) == {"MODE": "dev", "CACHE_HOST": "cache"}
    assert "mail" in found.unused[0].value


def test_equally_likely_starts_are_listed_and_none_is_taken(plan):
    files = {"requirements.txt": "flask", "a.py": "app = Flask()", "b.py": "app = Flask()"}
    found = plan(files)
    assert (found.start, found.undecided) == (None, True)
    assert all(start.line in found.trouble for start in found.other_starts[:2])
    chosen = plan(files, command=found.other_starts[1].line)
    assert values(chosen)["FLASK_APP"] == "b.py"


@pytest.mark.parametrize(
    ("files", "test"),
    [
        ({"setup.py": "setup(name='a')", "a.py": "", "tests/test_a.py": ""}, f"python -m pytest tests {TOLERANT}"),
        ({"Cargo.toml": "[package]", "src/lib.rs": ""}, "cargo test --no-fail-fast"),
        ({"Cargo.toml": "[workspace]", "lib/src/lib.rs": "", "lib/tests/it/main.rs": ""}, "cargo test --no-fail-fast"),
        (
            {"Cargo.toml": "[package]", "util/Cargo.toml": "[package]", "util/src/main.rs": ""},
            "cargo test --no-fail-fast",
        ),
        (
            {"Cargo.toml": '[package]\n[workspace]\nexclude = ["tools"]', "tools/afl/src/main.rs": ""},
            "cargo test --no-fail-fast",
        ),
        ({"go.mod": "module a", "a.go": "package a", "a_test.go": "package a"}, "go test ./..."),
        ({"package.json": '{"exports": "./index.js", "scripts": {"test": "ava"}}', "index.js": ""}, "CI=true npm test"),
    ],
)
def test_a_library_has_tests_and_no_app(plan, files, test):
    found = plan(files)
    assert (found.start, found.trouble, found.test.line) == (None, None, test)


def test_a_folder_with_nothing_to_go_by_names_the_flag(plan):
    assert "--command" in plan({"notes.txt": ""}).trouble


@pytest.mark.parametrize(
    ("files", "test"),
    [
        (DJANGO | {"shop/tests.py": ""}, "python manage.py test --noinput"),
        (
            DJANGO | {"shop/tests.py": "", "requirements-dev.txt": "pytest-django"},
            f"python -m pytest -o 'python_files=*test*.py' {TOLERANT}",
        ),
        (
            DJANGO | {"shop/tests.py": "", "shop/settings/test.py": "from .base import *"},
            "python manage.py test --noinput --settings=shop.settings.test",
        ),
        (
            {"setup.py": "setup(\ninstall_requires=['Django'],\n)", "tests/settings.py": "", "tests/test_a.py": ""},
            "python -m django test --noinput --settings=tests.settings",
        ),
        (FLASK | {"Makefile": "test:\n\tpython -m unittest $${ONLY:-checks}"}, "python -m unittest checks"),
        (FLASK | {"Makefile": "test:\n\tcoverage run -m unittest discover"}, "python -m unittest discover"),
        (
            FLASK
            | {
                ".github/workflows/ci.yml": """
                    jobs:
                      test:
                        env: {MODE: test, TOKEN: "${{ secrets.TOKEN }}"}
                        steps:
                          - run: uv run pytest --cov=shop checks
                """
            },
            f"MODE=test python -m pytest checks {TOLERANT}",
        ),
    ],
)
def test_the_test_command(plan, files, test):
    assert plan(files).test.line == test


def test_a_containers_paths_to_its_environment_and_its_package_become_the_projects(plan):
    assert plan(FLASK | {"Dockerfile": "FROM python\nCMD venv/bin/python shop.py"}).start.line == "python shop.py"
    files = {"requirements.txt": "alembic", "src/app/main.py": "", "src/alembic.ini": ""}
    found = plan(files | {"Dockerfile": "FROM python\nCMD uvicorn app.main:app"})
    assert (values(found), found.prepare[0].line) == ({"PYTHONPATH": "src"}, "cd src && alembic upgrade head")


@pytest.mark.parametrize(("version", "flag"), [("1.12", " -mod=vendor"), ("1.22", "")])
def test_gos_commands_work_as_they_are_shown(plan, version, flag):
    files = {"go.mod": f"module shop\n\ngo {version}\n", "cmd/shop/main.go": "package main", "a_test.go": ""}
    found = plan(files | {"vendor/modules.txt": ""})
    assert (found.start.command, found.test.command) == ("go run ./cmd/shop", f"go test{flag} ./...")


SHOP = {
    "backend/requirements.txt": "flask",
    "backend/shop.py": "from flask import Flask\napp = Flask(__name__)",
    "backend/.python-version": "3.11",
    "backend/Procfile": "web: gunicorn shop:app",
    "backend/.env.example": "CURRENCY=EUR",
    "repro.py": "print(1)",
    "backend/seed.py": "print(1)",
}


@pytest.mark.parametrize(
    "launch", [{"entry": "repro.py"}, {"entry": "backend/seed.py"}, {"entry": None, "command": "python repro.py"}]
)
def test_a_script_in_place_of_the_app_keeps_its_install_version_and_variables(plan, launch):
    usual, alone, kept = (
        plan(SHOP),
        plan(SHOP, **launch),
        plan(SHOP, **launch, in_place_of={"entry": ".", "command": None}),
    )
    assert alone.installs != usual.installs and "CURRENCY" not in alone.env
    assert (kept.installs, kept.tools, values(kept)["CURRENCY"]) == (usual.installs, usual.tools, "EUR")
    assert (kept.start, kept.prepare) == (alone.start, [])


@pytest.mark.parametrize(
    "files",
    [
        {"tool/run.py": '# /// script\n# dependencies = ["rich"]\n# ///'},
        {"tool/run.py": "print(1)", "tool/requirements.txt": "rich"},
        {"tool/run.py": "print(1)", "tool/.python-version": "3.12"},
        {"tool/run.js": "console.log(1)"},
    ],
)
def test_a_script_with_needs_of_its_own_has_its_own_plan(plan, files):
    entry = next(iter(files))
    assert plan(SHOP | files, entry=entry, in_place_of={"entry": ".", "command": None}) == plan(
        SHOP | files, entry=entry
    )


@pytest.mark.parametrize(
    ("option", "package"),
    [("-k gevent", "gevent"), ("--worker-class=eventlet", "eventlet"), ("-k uvicorn.workers.UvicornWorker", "uvicorn")],
)
def test_gunicorns_kind_of_worker_is_installed(plan, option, package):
    found = plan({"requirements.txt": "flask", "Procfile": f"web: gunicorn shop:app {option}"})
    assert f"'gunicorn\n{package}'" in found.installs[0].script


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": "setup(entry_points={'console_scripts': ['shop = a:b'], 'shop.plugins': ['tax = a:c']})"},
        {"setup.py": "setup(entry_points='''[console_scripts]\n shop=a:b\n [shop.plugins]\n tax=a:c''')"},
        {"setup.cfg": "[metadata]\n[options.entry_points]\nconsole_scripts =\n shop = a:b\nplugins =\n tax = a:c"},
    ],
)
def test_a_plugin_is_no_command(plan, files):
    assert [each.line for each in plan(files).other_starts] == ["shop"]


def test_a_workflows_look_at_the_runners_version_is_not_its_test(plan):
    workflow = "jobs:\n  test:\n    steps:\n      - run: |\n          pytest -V\n          pytest -ra\n"
    found = plan({"requirements.txt": "six", "test_a.py": "", ".github/workflows/test.yml": workflow})
    assert found.test.command.startswith("python -m pytest -ra ")
