"""Which services a project gets, and how its variables lead to them, by its files alone."""

import pytest

from reflexbox.errors import Problem
from reflexbox.plan import leads, showing

DJANGO = {"manage.py": "from django.core.management import execute_from_command_line"}
WITH_PSYCOPG = DJANGO | {"requirements.txt": "django\npsycopg2-binary"}
FLASK = {"shop.py": "from flask import Flask\napp = Flask(__name__)"}
SQLITE = {"site/settings.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}"}
WORKFLOW = """
    jobs:
      test:
        services:
          db:
            image: postgres:15
            env: {POSTGRES_USER: ci, POSTGRES_DB: checks}
            ports: ["5444:5432"]
        steps:
          - run: pytest
            env: {DATABASE_URL: "postgres://ci@localhost:5444/checks"}
"""


def compose(*containers):
    return {"compose.yaml": "services:\n" + "".join(f"  {each}\n" for each in containers)}


def names(found):
    return [each.value for each in found.services]


def values(found):
    return {name: fact.value for name, fact in found.env.items()}


def accounts(service):
    kind = service.value.partition("@")[0]
    return [(each.role, each.password, each.database) for each in leads.accounts(service.leads, kind)]


@pytest.mark.parametrize(
    ("image", "name", "stands_for"),
    [
        ("postgres:16-alpine", "postgresql@16", ""),
        ("docker.io/library/postgres:9.6", "postgresql@12", "postgres 9"),
        ("pgvector/pgvector:0.8.0-pg17", "postgresql@17+pgvector", ""),
        ("postgis/postgis:15-3.4", "postgresql@15+postgis", ""),
        ("${DB_IMAGE:-postgres:14}", "postgresql@14", ""),
        ("mariadb:11", "mysql@8", "mariadb 11"),
        ("mysql:5.7", "mysql@8", "mysql 5"),
        ("valkey/valkey", "valkey@9", ""),
        ("mongo:7@sha256:0123", "mongodb@7", ""),
        ("rabbitmq:3-management", "rabbitmq@3", ""),
    ],
)
def test_an_image_gives_the_version_that_it_names_or_the_nearest(plan, image, name, stands_for):
    found = plan(compose(f"db: {{image: '{image}'}}"))
    assert [(each.value, each.stands_for, each.source) for each in found.services] == [
        (name, stands_for, "compose.yaml:2")
    ]
    assert any(f"the nearest to {stands_for}" in line for line in showing.whole(found)) == bool(stands_for)


def test_compose_is_read_with_its_overrides_profiles_extensions_and_includes(plan):
    files = {
        "compose.yaml": """
            include: [{path: infra/cache.yaml}]
            services:
              db:
                extends: {file: infra/base.yaml, service: postgres}
                container_name: shop-db
                environment: {POSTGRES_DB: shop}
                volumes: ["./init:/docker-entrypoint-initdb.d:ro"]
              queue: {image: rabbitmq, profiles: [full]}
              search: {image: "elasticsearch:8"}
        """,
        "compose.override.yaml": """
            services:
              db:
                environment: [POSTGRES_USER=ann]
                ports: [{published: 5433, target: 5432}]
                volumes: [{type: bind, source: ./first.sql, target: /docker-entrypoint-initdb.d/0.sql}]
        """,
        "infra/base.yaml": "services:\n  postgres: {image: 'postgres:17', environment: {POSTGRES_PASSWORD: pw}}",
        "infra/cache.yaml": "services:\n  cache: {build: redis, command: redis-server --requirepass secret}",
        "infra/redis/Dockerfile": "FROM redis:8",
        **dict.fromkeys(["first.sql", "init/2.sh", "init/1.sql"], ""),
    }
    found = plan(files)
    cache, db = found.services
    assert (cache.value, accounts(cache)) == ("redis@8", [("default", "secret", "0")])
    assert (db.value, accounts(db)) == ("postgresql@17", [("ann", "pw", "shop")])
    assert {(lead.host, lead.port) for lead in db.leads} == {("", 0), ("", 5433), ("db", 0), ("shop-db", 0)}
    assert db.init == ["first.sql", "init/1.sql", "init/2.sh"]
    left = " ".join(fact.value for fact in found.unused)
    assert "queue: its profile is off" in left and "elasticsearch: Reflexbox cannot run it. --reach" in left
    assert names(plan(files | {".env": "COMPOSE_PROFILES=full"})) == ["redis@8", "postgresql@17", "rabbitmq@4"]


def test_a_dev_container_and_a_workflow_declare_services_too(plan):
    container = {".devcontainer/devcontainer.json": '{"dockerComposeFile": "all.yml"}'}
    assert names(plan(container | {".devcontainer/all.yml": "services: {db: {image: 'mysql:9'}}"})) == ["mysql@9"]
    library = {"pyproject.toml": "[project]\ndependencies = ['asyncpg']", "tests/test_it.py": ""}
    found = plan(library | {".github/workflows/ci.yml": WORKFLOW})
    assert (names(found), accounts(found.services[0])) == (["postgresql@15"], [("ci", "", "checks")])
    assert found.test.command.startswith("DATABASE_URL=postgres://ci@localhost:5444/checks python -m pytest")
    assert names(plan({"requirements.txt": "requests", ".github/workflows/ci.yml": WORKFLOW})) == []


def test_a_driver_that_only_ci_installs_counts_for_a_library(plan):
    workflow = WORKFLOW.replace("- run: pytest", "- run: pip install asyncpg\n          - run: pytest")
    files = {"requirements.txt": "flask", "tests/test_it.py": "", ".github/workflows/ci.yml": workflow}
    assert (names(plan(files)), names(plan(files | FLASK))) == (["postgresql@15"], [])


@pytest.mark.parametrize(
    ("url", "given", "account"),
    [
        ("postgres://ann:p%40ss@db/shop", None, ("ann", "p@ss", "shop")),
        (
            "postgresql+psycopg://<user>:<password>@<host>/<db>",
            "postgresql+psycopg://postgres@127.0.0.1:5432/postgres",
            None,
        ),
        ("postgres://me:pw@db.example.com/live", "postgres://postgres@127.0.0.1:5432/postgres", None),
    ],
)
def test_an_examples_url_is_kept_if_the_sandbox_can_answer_it(plan, url, given, account):
    found = plan(WITH_PSYCOPG | {".env.example": f"DATABASE_URL={url}"})
    assert values(found)["DATABASE_URL"] == (given or url)
    assert accounts(found.services[0]) == [account or ("postgres", "", "postgres")]


def test_a_driver_counts_only_where_the_app_cannot_do_without(plan):
    assert names(plan(WITH_PSYCOPG | SQLITE)) == []
    literal = "DATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql',\n"
    literal += "'NAME': os.getenv('DB', 'shop'), 'USER': os.environ.get('WHO') or 'ann'}}"
    [service] = plan(WITH_PSYCOPG | {"site/settings.py": literal}).services
    assert (service.source, accounts(service)) == ("site/settings.py:1", [("ann", "", "shop")])
    found = plan(FLASK | {"requirements.txt": "flask\npymysql", "config.py": "URI = os.environ['DATABASE_URL']"})
    assert (names(found), values(found)["DATABASE_URL"]) == (["mysql@8"], "mysql://root@127.0.0.1:3306/app")
    assert names(plan(WITH_PSYCOPG | compose("db: {image: mongo}") | {"one.py": ""}, entry="one.py")) == []


@pytest.mark.parametrize(
    ("written", "scheme"),
    [("f'redis://{{{}}}'", ""), ("'redis://' + {}", ""), ("'redis://%s' % {}", ""), ("{}", "redis://")],
)
def test_a_scheme_that_the_settings_write_themselves_is_left_out_of_the_variable(plan, written, scheme):
    files = DJANGO | compose("cache: {image: redis}") | {"requirements.txt": "django\nredis"}
    found = plan(files | {"site/settings.py": "CACHE = " + written.format('os.getenv("REDIS_URL")')})
    assert values(found)["REDIS_URL"] == f"{scheme}127.0.0.1:6379/0"


def test_flags_and_the_persons_own_ports_and_variables_come_first(plan):
    web = "web: {build: ., command: python manage.py runserver, environment: {DATABASE_URL: 'postgres://a:${PW:-x}@db/a'}}"
    files = WITH_PSYCOPG | compose("db: {image: 'postgres:16'}", "cache: {image: redis}", web)
    assert names(plan(files, services=["postgres@18"])) == ["postgresql@18", "redis@7"]
    assert names(plan(files, services=["valkey"], no_services=True)) == ["valkey@9"]
    assert names(plan(files | {"reflexbox.toml": "services = ['mysql']"})) == ["mysql@8"]
    for hindered in (plan(files, reached=[5432]), plan(files, runnable=["redis"])):
        assert (names(hindered), "DATABASE_URL" in hindered.env) == (["redis@7"], False)
    assert values(plan(files, command="pytest")) == {"DATABASE_URL": "postgres://a:x@db/a"}
    assert values(plan(files, given=["PW"]))["DATABASE_URL"] == "postgres://a:«PW»@db/a"
    with pytest.raises(Problem, match=r"'oracle' is not a service.*postgresql, mysql"):
        plan(files, services=["oracle"])


def test_workers_run_beside_the_app_if_their_broker_does(plan):
    procfile = "web: gunicorn shop:app\njobs: celery -A shop worker\nclock: python clock.py\nwatch: celery flower"
    files = FLASK | {"Procfile": procfile, "clock.py": "", "requirements.txt": "flask\ncelery[redis]"}
    assert [each.name for each in plan(files).processes] == ["clock"]
    found = plan(files | {".env.example": "BROKER=redis://localhost:6379/1"})
    assert [(each.name, each.command) for each in found.processes] == [
        ("jobs", "celery -A shop worker"),
        ("clock", "python clock.py"),
    ]


def test_a_workspaces_member_gives_its_driver_and_its_dockerfile_the_folder(plan):
    files = compose("db: {image: postgres}", "api: {build: {dockerfile: api/Dockerfile}, command: fastapi dev}") | {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['api']",
        "api/pyproject.toml": "[project]\ndependencies = ['fastapi', 'alembic', 'psycopg']",
        "api/Dockerfile": "FROM python\nWORKDIR /app/\nCOPY api /app/api\nWORKDIR /app/api/",
        "api/alembic.ini": "",
    }
    found = plan(files)
    assert [step.line for step in (*found.prepare, found.start)] == [
        "cd api && alembic upgrade head",
        "cd api && fastapi dev",
    ]


def test_what_has_no_name_calls_for_no_service(plan):
    assert names(plan(DJANGO | {"requirements.txt": "django\n./vendored.whl", ".env.example": "DB_ENGINE="})) == []


@pytest.mark.parametrize(
    ("files", "database"),
    [
        ({"tests/conftest.py": 'uri = f"{settings.URI}_test"'}, "shop_test"),
        ({"tests/conftest.py": 'uri = "postgresql://ann@localhost/trial"'}, "trial"),
        ({".env.example": "DATABASE_URL=postgres://ann@db/shop\nPOSTGRES_TEST_DB=checks"}, "checks"),
    ],
)
def test_the_database_that_tests_expect_is_made_too(plan, files, database):
    found = plan(WITH_PSYCOPG | {".env.example": "DATABASE_URL=postgres://ann@db/shop"} | files)
    assert accounts(found.services[0]) == [("ann", "", "shop"), ("ann", "", database)]


def test_a_library_that_cannot_do_without_a_driver_is_tested_with_its_service(plan):
    library = {"pyproject.toml": "[build-system]\n[project]\ndependencies = ['redis']"}
    [service] = plan(library | {"tests/test_it.py": ""}).services
    assert (names(plan(library)), service.value, service.source) == ([], "redis@7", "pyproject.toml:3")


def test_a_container_that_must_end_first_is_a_step_that_writes_data(plan):
    app = "app: {build: ., command: flask run, depends_on: {seed: {condition: service_completed_successfully}}}"
    files = FLASK | {"requirements.txt": "flask", "Dockerfile": "FROM python", "first_user.py": ""}
    found = plan(files | compose("seed: {build: ., command: python first_user.py}", app))
    assert [(step.command, step.writes_data) for step in found.prepare] == [("python first_user.py", True)]
    assert "first_user" not in str(found.other_starts) and found.start.command == "flask run"
