"""What a README, tox and an example's placeholders add to a plan."""

import pytest

from reflexbox.plan.environment import DEVELOPMENT_SECRET

TOOL = {
    "pyproject.toml": "[project]\nname = 'bin'\n[project.scripts]\nbin = 'bin.cli:main'",
    "bin/cli.py": "",
    "tests/test_cli.py": "",
}
FLASK = {"requirements.txt": "flask", "shop.py": "from flask import Flask\napp = Flask(__name__)"}
DJANGO = {"requirements.txt": "django", "manage.py": "from django.core.management import execute_from_command_line"}
ADDRESS = "\nThen open http://localhost:8000."


def lines(found):
    return [step.line for step in (*found.prepare, found.start) if step]


def values(found):
    return {name: fact.value for name, fact in found.env.items()}


@pytest.mark.parametrize(
    ("readme", "expected"),
    [
        (f"```sh\n$ pip install bin\n$ bin --help\n$ bin serve & # for now\n```{ADDRESS}", ["bin serve"]),
        (f"Run `python3 -m bin`.{ADDRESS}", ["python -m bin"]),
        (
            f"::\n\n    bin init-db\n    bin run ~/pastes\n{ADDRESS}",
            ["bin init-db", "mkdir -p ~/pastes", "bin run ~/pastes"],
        ),
        ("$ bin run", []),
        (f"`bin` keeps pastes.{ADDRESS}", []),
        (f"    bin serve <folder>\n    bin serve notes.db\n    bin adduser{ADDRESS}", []),
        (f"```python\nfrom bin import App\n```\n    bin run{ADDRESS}", []),
        (f"    uvicorn example:app{ADDRESS}", []),
    ],
)
def test_a_server_starts_as_its_readme_says_and_a_library_does_not(plan, readme, expected):
    found = plan(TOOL | {"README.md": readme})
    assert (lines(found), found.trouble) == (expected, None)


def test_a_readme_does_not_displace_a_start_that_the_files_give(plan):
    found = plan(FLASK | {"README.md": f"    gunicorn shop:app{ADDRESS}"})
    assert ("flask run" in found.start.command, found.other_starts) == (True, [])


def test_settings_are_copied_from_the_example_that_a_guide_names(plan):
    guide = "$ cp site/local.py.example site/local.py\n$ cp .env.example .env\n$ cp site/local.py.example /etc/dev.py"
    files = DJANGO | {"docs/install.rst": guide, "site/local.py.example": "", ".env.example": ""}
    assert lines(plan(files))[:-2] == ["test -e site/local.py || cp -- site/local.py.example site/local.py"]
    assert lines(plan(files | {"site/local.py": ""}))[:-2] == []


def test_what_the_settings_require_comes_from_whichever_file_has_it(plan):
    settings = "\n".join(f"{name} = env('{name}')" for name in ("MAP_KEY", "MAIL", "DEBUG", "REGION", "OTHER"))
    workflow = "jobs: {test: {steps: [{run: pytest, env: {REGION: north, FAST: '1'}}]}}"
    example = "MAP_KEY=\nMAIL=<yours>\nDEBUG=\nOPTIONAL="
    found = plan(DJANGO | {"site/settings.py": settings, ".env.example": example, ".github/workflows/ci.yml": workflow})
    assert values(found) == {"MAP_KEY": "", "MAIL": "<yours>", "DEBUG": "True", "REGION": "north", "OTHER": ""}


def test_fields_without_a_default_are_required_and_lead_to_the_service(plan):
    config = (
        "class Settings(BaseSettings):\n    secret_key: str\n    db_host: str\n    db_name: str\n    db_port: int = 1\n"
    )
    found = plan(FLASK | {"requirements.txt": "flask\nasyncpg", "config.py": config})
    assert (
        values(found).items()
        >= {"SECRET_KEY": DEVELOPMENT_SECRET, "DB_HOST": "127.0.0.1", "DB_NAME": "postgres"}.items()
    )
    assert "DB_PORT" not in found.env


def test_django_gets_the_settings_and_the_migrations_that_a_clone_lacks(plan):
    files = DJANGO | {"site/settings/dev.py": "", "cart/models.py": "class Cart: ..."}
    found = plan(files)
    assert values(found)["DJANGO_SETTINGS_MODULE"] == "site.settings.dev"
    assert lines(found)[0] == "python manage.py makemigrations --noinput cart"
    named = DJANGO["manage.py"] + "\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings.base')"
    found = plan(files | {"manage.py": named, "cart/migrations/0001_initial.py": ""})
    assert (values(found), len(found.prepare)) == ({}, 1)


def test_a_librarys_tests_are_its_own_and_not_its_samples(plan):
    files = TOOL | {"sample_site/manage.py": DJANGO["manage.py"]}
    assert plan(files).test.line.startswith("python -m pytest tests")
    tox = "[testenv]\nsetenv =\n  MODE = ci\ncommands =\n  {envpython} -Wa -m django test {posargs:tests}"
    assert plan(files | {"tox.ini": tox}).test.line == "MODE=ci python -Wa -m django test --noinput tests"
    assert plan(files | {"tox.ini": tox + " --no-input"}).test.line.endswith("django test tests --no-input")
    assert plan(files | {"tox.ini": tox + " []"}).test.line.endswith("--noinput tests")


def test_a_workspaces_tests_run_in_their_member(plan):
    files = {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['api']",
        "api/pyproject.toml": "[project]\ndependencies = ['fastapi']",
        "api/app/tests_ready.py": "",
        "api/tests/routes/test_users.py": "",
    }
    assert plan(files).test.line.startswith("cd api && python -m pytest tests ")


def test_a_fuzzer_or_a_librarys_example_workers_are_no_app(plan):
    crate = {"Cargo.toml": "[package]", "src/lib.rs": "", "fuzz/Cargo.toml": "[[bin]]"}
    workers = "services:\n" + "".join(f"  {each}: {{build: ., command: bin {each} worker}}\n" for each in "ab")
    for found in (plan(crate), plan(TOOL | {"compose.yaml": workers})):
        assert (found.start, found.trouble) == (None, None)


@pytest.mark.parametrize(
    "line", ["app.secret_key = os.environ['SECRET_KEY']", "app.config.update(SECRET_KEY='CHANGE ME')"]
)
def test_the_file_that_makes_the_app_counts_as_settings(plan, line):
    assert values(plan(FLASK | {"shop.py": f"{FLASK['shop.py']}\n{line}"}))["SECRET_KEY"] == DEVELOPMENT_SECRET


def test_only_what_the_settings_always_read_is_given_blank(plan):
    config = """
        class Production:
            SERVER_NAME = os.environ["SERVER_NAME"]
            WORKERS = int(os.environ["WORKERS"])
        if "SENTRY" in os.environ:
            SENTRY = os.environ["SENTRY"]
        os.environ.setdefault("MODE", "dev")
        MODE = os.environ["MODE"]
    """
    files = DJANGO | {"config.py": config}
    assert values(plan(files)) == {"SERVER_NAME": "", "WORKERS": "0"}
    assert values(plan(files | {"site.env": "WORKERS=2"})) == {}


def test_of_a_workspaces_programs_the_containers_or_the_only_server_starts(plan):
    files = {"Cargo.toml": "[workspace]", "ctl/src/main.rs": "", "web/src/main.rs": ""}
    files |= {"ctl/Cargo.toml": "[package]\nname = 'ctl'", "web/Cargo.toml": "[dependencies]\naxum = '1'"}
    assert plan(files).start.entry == "web/src/main.rs"
    assert plan(files | {"Dockerfile": 'FROM rust\nCMD ["/app/ctl"]'}).start.entry == "ctl/src/main.rs"
    solution = {"All.sln": "", "build/build.csproj": "<OutputType>Exe", "src/Web.csproj": "Microsoft.NET.Sdk.Web"}
    assert plan(solution).start.entry == "src/Web.csproj"


def test_a_version_that_a_file_names_goes_before_the_one_of_the_projects_time(plan):
    assert plan(FLASK, as_of="2024-01-05").tools[0].version == "3.11"
    assert plan(FLASK | {"runtime.txt": "python-3.12"}, as_of="2024-01-05").tools[0].version == "3.12"


def test_coverage_that_pytests_own_options_ask_for_is_turned_off(plan):
    found = plan(TOOL | {"pytest.ini": "[pytest]\naddopts = --cov=bin --cov-fail-under=100"})
    assert found.test.command.endswith(" --no-cov")
    assert "pytest-cov" in found.installs[0].script


def test_what_tox_installs_counts_wherever_it_is_set_up(plan):
    own = TOOL["pyproject.toml"] + "\n[tool.tox.env_run_base]\ndeps = ['faker']"
    script = plan(TOOL | {"pyproject.toml": own, "setup.cfg": "[testenv]\ndeps =\n  lz4"}).installs[0].script
    assert "lz4\nfaker" in script
    shared = (
        "[base]\ndeps =\n  lz4\n  {[base]deps}\nrun = pytest -x\n[testenv]\ndeps = {[base]deps}\ncommands = {[base]run}"
    )
    made = plan(TOOL | {"tox.ini": shared})
    assert "lz4" in made.installs[0].script and "pytest -x" in made.test.command
