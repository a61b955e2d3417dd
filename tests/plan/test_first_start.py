"""What a web app is given because a fresh clone lacks it."""

import os
import subprocess
import sys

import pytest

from reflexbox.plan.environment import DEVELOPMENT_SECRET
from reflexbox.plan.python.preparing import CREATE_ALL
from reflexbox.sandbox.probes import loading
from tests.plan.test_guides import DJANGO, FLASK, lines, values
from tests.support.machine import write_files

MODELS = FLASK | {"requirements.txt": "flask\nFlask-SQLAlchemy"}


def test_a_usual_entry_that_is_a_web_app_gets_its_tables_and_what_it_reads_with_no_default(plan):
    found = plan(
        {
            "requirements.txt": "flask\nflask-migrate",
            "app.py": "app = Flask(__name__)\nmail = os.getenv('MAIL')\nmode = os.getenv('MODE', 'a')\napp.run()",
            "site/development.py": "region = os.environ['REGION']",
            "migrations/env.py": "",
            ".env.example": "MAIL=local\nMODE=b\nREGION=north",
        }
    )
    assert (lines(found), found.start.entry) == (["flask db upgrade", "python3 app.py"], "app.py")
    assert values(found) == {"MAIL": "local", "REGION": "north", "FLASK_APP": "app.py"}


@pytest.mark.parametrize(
    ("files", "steps"),
    [
        (MODELS, [CREATE_ALL]),
        (MODELS | {"create_db.py": ""}, ["python create_db.py"]),
        (MODELS | {"create_db.py": "", "shop.db": ""}, []),
        (MODELS | {"models.py": "db.create_all()"}, []),
        (MODELS | {"README.md": "    flask db init\n    flask db upgrade"}, [CREATE_ALL]),
        (MODELS | {"cli.py": "cli = FlaskGroup(app)\n@cli.command('create_db')"}, ["python cli.py create_db"]),
        (MODELS | {"run.py": "if __name__ == '__main__': db.create_all()"}, [CREATE_ALL]),
        (MODELS | {"tests.py": "db.create_all()"}, [CREATE_ALL]),
        (
            DJANGO | {"settings.py": "BACKEND = 'django.core.cache.backends.db.DatabaseCache'"},
            ["python manage.py migrate --noinput", "python manage.py createcachetable"],
        ),
    ],
)
def test_tables_that_no_migration_makes(plan, files, steps):
    assert [step.line for step in plan(files).prepare if step.writes_data] == steps


def test_the_folders_of_logs_and_of_sqlite_are_made(plan):
    config = """
        LOG = BASE / "logs" / "shop.log"
        DATABASE = "sqlite:///var/shop.db"
        MAIL = os.path.join(BASE, "kept", "mail.log")
        OTHER = os.getenv("OTHER", "other.db")
    """
    assert lines(plan(FLASK | {"config.py": config, "kept/.keep": ""}))[:-1] == ["mkdir -p logs var"]


@pytest.mark.parametrize(
    ("example", "code", "copied"),
    [
        ("site/local.example.py", "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.local')", "site/local.py"),
        ("config.py.dist", "import config", "config.py"),
        ("config.sample.yml", "load(open('config.yml'))", "config.yml"),
        ("site/local.py.example", "try:\n    from .local import *\nexcept ImportError: pass", None),
        ("site/local.py.example", "from asgiref.local import Local", None),
    ],
)
def test_settings_that_the_code_cannot_do_without_are_copied_from_their_example(plan, example, code, copied):
    steps = lines(plan(FLASK | {example: "", "site/load.py": code}))[:-1]
    assert steps == ([f"test -e {copied} || cp -- {example} {copied}"] if copied else [])


def test_a_containers_production_mode_is_left_out_unless_the_app_needs_a_mode(plan):
    files = FLASK | {"Dockerfile": "FROM python\nENV FLASK_CONFIG=production SHOP=production\nCMD gunicorn shop:app"}
    assert values(plan(files)) == {"SHOP": "production"}
    assert values(plan(files | {"config.py": "MODE = os.environ['FLASK_CONFIG']"}))["FLASK_CONFIG"] == "production"


def test_settings_that_would_fail_on_none_get_a_value_of_their_type(plan):
    config = """
        class Settings(BaseSettings):
            model_config = SettingsConfigDict(env_prefix="shop_")
            secret_key: str
            mail_port: int
            token_expire_minutes: int
        WORKERS = int(os.getenv("WORKERS"))
        SQLALCHEMY_DATABASE_URI = os.environ.get("DATABASE_URI")
        ALGORITHM = os.getenv("ALGORITHM")
        SENTRY = os.getenv("SENTRY")
    """
    assert values(plan(DJANGO | {"config.py": config})) == {
        "SHOP_SECRET_KEY": DEVELOPMENT_SECRET,
        "SHOP_MAIL_PORT": "0",
        "SHOP_TOKEN_EXPIRE_MINUTES": "60",
        "WORKERS": "0",
        "DATABASE_URI": "sqlite:///db.sqlite3",
        "ALGORITHM": "HS256",
    }


def test_a_container_runs_an_image_that_another_builds_in_the_folder_that_was_copied(plan):
    compose = "services:\n  jobs: {build: ., image: shop}\n  web: {image: shop, command: flask run -p 81}"
    files = {"compose.yaml": compose, "Dockerfile": "FROM python\nCOPY src/ /src/\nWORKDIR /src", "src/a.py": ""}
    assert plan(FLASK | files).start.line == "cd src && flask run -p 81"


def test_an_app_that_is_made_for_jobs_goes_after_the_factory(plan):
    files = {"shop/app.py": "def create_app():\n    return Flask(__name__)", "shop/tasks.py": "app = create_app()"}
    assert values(plan({"requirements.txt": "flask"} | files))["FLASK_APP"] == "app.py"


@pytest.mark.parametrize(("listed", "added"), [("['127.0.0.1']", True), ("[]", False), ("['*']", False)])
def test_djangos_list_of_hosts_gets_the_sandboxs(plan, listed, added):
    found = plan(DJANGO | {"site/settings.py": f"ALLOWED_HOSTS = {listed}"})
    assert values(found) == ({"REFLEXBOX_DJANGO_HOSTS": ".localhost"} if added else {})


def test_settings_that_have_hosts_of_their_own_unless_given_any_keep_them(plan):
    text = "if given := os.getenv('ALLOWED_HOSTS'):\n    ALLOWED_HOSTS = [given]\nelse:\n    ALLOWED_HOSTS = [SITE]"
    assert values(plan(DJANGO | {"site/settings.py": text})) == {"REFLEXBOX_DJANGO_HOSTS": ".localhost"}
    assert values(plan(DJANGO | {"site/settings.py": "HOSTS = os.getenv('ALLOWED_HOSTS')"})) == {"ALLOWED_HOSTS": "*"}


@pytest.mark.parametrize(
    ("role", "admitted"), [("REFLEXBOX_PROBE", "True False"), ("REFLEXBOX_COMMAND", "False False")]
)
def test_the_app_admits_those_hosts_and_its_tests_do_not(tmp_path, role, admitted):
    write_files(tmp_path, {"django/http/request.py": "def validate_host(host, allowed): return host in allowed"})
    code = "from django.http.request import validate_host as ok; print(ok('added', ['own']), ok('other', ['own']))"
    env = {**os.environ, **loading({}), role: str(tmp_path / "socket"), "REFLEXBOX_DJANGO_HOSTS": "added"}
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, text=True).strip() == admitted


@pytest.mark.parametrize("name", [".env.local.example", ".env.development", "conf/web.env-sample"])
def test_variables_come_from_the_file_for_development_or_from_its_example(plan, name):
    compose = "services:\n  web: {build: ., command: flask run, env_file: conf/web.env}"
    fact = plan(FLASK | {"compose.yaml": compose, name: "REGION=north"}).env["REGION"]
    assert (fact.value, fact.private) == ("north", name == ".env.development")


@pytest.mark.parametrize(("name", "debug"), [(".env.example", "True"), (".env", "false")])
def test_only_a_person_turns_djangos_debug_off(plan, name, debug):
    assert values(plan(DJANGO | {"settings.py": "DEBUG = env('DEBUG', False)", name: "DEBUG=false"}))["DEBUG"] == debug


@pytest.mark.parametrize(
    ("debug", "expected"),
    [
        ("True if os.getenv('NODEBUG') is None else False", {}),
        ("not os.getenv('STAGE') == 'live'", {}),
        ("False if os.getenv('STAGE') == 'live' else True", {}),
        ("False if os.getenv('DEBUG') is None else True", {"DEBUG": "True"}),
    ],
)
def test_a_variable_that_turns_djangos_debug_off_is_not_set(plan, debug, expected):
    assert values(plan(DJANGO | {"settings.py": f"DEBUG = {debug}"})) == expected


@pytest.mark.parametrize(
    ("files", "start"),
    [
        ({"compose.yaml": "services:\n  manage: {build: ., entrypoint: flask}"}, "flask run"),
        ({"manage.py": "from shop import manage"}, "flask run"),
        ({"manage.py": "from shop import manage", "site/urls.py": ""}, "manage.py runserver --noreload"),
        ({"manage.py": "manager = Manager(app)", "requirements.txt": "Flask-Script"}, "manage.py runserver"),
    ],
)
def test_what_manages_an_app_starts_it_only_if_it_can_serve(plan, files, start):
    assert start in plan(FLASK | files).start.line


def test_an_entry_that_its_own_modules_import_is_not_run_as_a_script(plan):
    files = {"requirements.txt": "flask", "app.py": "app = Flask(__name__)\nfrom models import Cart\napp.run()"}
    assert "flask run" in plan(files | {"models.py": "from app import app"}).start.line
    assert plan(files | {"models.py": "from extensions import db"}).start.entry == "app.py"


@pytest.mark.parametrize(
    ("drivers", "engine", "scheme"),
    [
        ("psycopg2\nasyncpg", "create_engine", "postgresql"),
        ("psycopg2\nasyncpg", "create_async_engine", "postgresql+asyncpg"),
        ("psycopg2\nasyncpg", "AsyncEngine", "postgresql+asyncpg"),
        ("pymysql", "create_engine", "mysql+pymysql"),
        ("aiosqlite", "create_async_engine", "sqlite+aiosqlite"),
    ],
)
def test_a_url_that_the_plan_makes_up_names_the_driver_that_is_installed(plan, drivers, engine, scheme):
    code = f"{engine}(os.environ['DATABASE_URL'])"
    found = plan(FLASK | {"requirements.txt": f"flask\nsqlalchemy\n{drivers}", "db.py": code})
    assert values(found)["DATABASE_URL"].startswith(f"{scheme}://")


def test_djangos_tests_are_sought_from_the_folder_of_its_script(plan):
    files = {"site/manage.py": DJANGO["manage.py"], "Makefile": "test:\n\tpython ./site/manage.py test"}
    assert plan(files | {"requirements.txt": "django"}).test.line == "cd site && python manage.py test --noinput"


@pytest.mark.parametrize("choice", ["$(if $(ONLY),-k $(ONLY))", "$(PYTEST_ARGS)", "${OPTS}"])
def test_a_makefiles_tests_run_as_if_nothing_were_given_to_make(plan, choice):
    found = plan(FLASK | {"Makefile": f"export STAGE ?= testing\ntest:\n\tMODE=$(STAGE) uv run pytest -v {choice}\n"})
    assert found.test.command == "MODE=testing python -m pytest -v --continue-on-collection-errors"


def test_a_package_that_requires_a_server_is_an_app_though_another_package_brings_its_framework(plan):
    project = "[project]\nname = 'shop'\ndependencies = ['uvicorn', 'fastapi-users']\n[build-system]"
    found = plan({"pyproject.toml": project, "shop/__init__.py": "", "shop/main.py": "app = FastAPI()"})
    assert found.start.line == "uvicorn shop.main:app"


def test_the_app_that_is_served_is_the_one_that_is_migrated(plan):
    files = {"requirements.txt": "flask\nflask-migrate", "migrations/env.py": "", ".flaskenv": "FLASK_APP=shop"}
    found = plan(files | {"Procfile": "web: gunicorn wsgi:app", "wsgi.py": "app = create_app('production')"})
    assert lines(found)[0] == "FLASK_APP=wsgi:app flask db upgrade"


def test_tortoises_migrations_run(plan):
    files = {"requirements.txt": "fastapi\naerich", "migrations/models/0_init.py": "", "main.py": "app = FastAPI()"}
    assert lines(plan(files))[0] == "aerich upgrade"


def test_a_variable_that_names_a_mounted_file_names_the_projects(plan):
    web = "{build: ., command: gunicorn app:app, environment: [CONF=/etc/a.cfg], volumes: [./dev/b.cfg:/etc/a.cfg:ro]}"
    assert values(plan(FLASK | {"compose.yaml": f"services:\n  web: {web}", "dev/b.cfg": ""}))["CONF"] == "dev/b.cfg"


def test_a_package_under_src_is_installed(plan):
    assert "-e ./src" in plan(FLASK | {"src/setup.py": "setup()"}).installs[0].script


def test_an_examples_empty_value_gives_way_where_the_settings_would_refuse_it(plan):
    fields = "MAIL_PORT: int\n    MAIL_FROM: str\n    ADMIN: EmailStr\n    SITE: HttpUrl\n    MAIL_USER: str\n"
    example = "MAIL_PORT=\nMAIL_FROM=\nADMIN=<address>\nSITE=\nMAIL_USER=<name>"
    found = plan(FLASK | {"config.py": f"class Settings(BaseSettings):\n    {fields}", ".env.example": example})
    given = [values(found)[name] for name in ("MAIL_PORT", "MAIL_FROM", "ADMIN", "SITE", "MAIL_USER")]
    assert given == ["0", "app@example.com", "app@example.com", "http://localhost", "<name>"]
