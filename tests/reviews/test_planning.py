"""Profiles and scopes, which need no server."""

import json
import os

import pytest

from reflexbox.errors import Problem
from reflexbox.files.trees import PLAIN, Content
from reflexbox.models.reviews import Scope
from reflexbox.orchestrator.runs.settings import PRICES
from reflexbox.review.planning import plan
from tests.support.forges import committed, git
from tests.support.machine import write_files

PRICE = PRICES["claude-sonnet-5-6"]


def planned(files, **scope):
    def read(names):
        return ((name, Content(PLAIN, files[name].encode())) for name in names)

    return plan(files, read, Scope(**scope), (PRICE, PRICE), shell=False)


def npm(*names, dev=()):
    return json.dumps({"dependencies": dict.fromkeys(names, "1"), "devDependencies": dict.fromkeys(dev, "1")})


@pytest.mark.parametrize(
    ("manifest", "text", "frameworks", "kind"),
    [
        ("package.json", npm("react", dev=["express"]), "react", "frontend"),
        ("package.json", "\ufeff" + npm("next", "react"), "next react", "fullstack"),
        ("package.json", npm("vue", "express"), "vue express", "fullstack"),
        ("package.json", npm("@angular/core"), "angular", "frontend"),
        ("package.json", npm(dev=["svelte"]), "svelte", "frontend"),
        ("package.json", npm("@nestjs/core", "react-is"), "nestjs", "backend"),
        ("composer.json", '{"require": {"laravel/framework": "^11"}}', "laravel", "backend"),
        ("composer.json", '{"require": {"symfony/framework-bundle": "7"}}', "symfony", "backend"),
        ("requirements.txt", "\ufeffDjango==5.0\r\n# flask\r\npytest-flask\r\n", "django", "backend"),
        ("pyproject.toml", '[project]\nname = "django"\ndependencies = ["fastapi[all]>=1"]', "fastapi", "backend"),
        ("pyproject.toml", '[tool.poetry.dependencies]\nFlask = {version = "3"}', "flask", "backend"),
        ("requirements/base.txt", "Django>=5", "django", "backend"),
        ("api/Pipfile", '[packages]\nflask = "*"\n[dev-packages]\ndjango = "*"', "flask", "backend"),
        ("setup.py", 'setup(install_requires=[\n"Flask>=2",\n],\n)', "flask", "backend"),
        ("environment.yml", "dependencies:\n  - fastapi=0.110", "fastapi", "backend"),
        ("Cargo.toml", '[dependencies]\nweb = {package = "axum"}\n[dev-dependencies]\nrocket = "1"', "axum", "backend"),
        ("gradle/libs.versions.toml", '[plugins]\nboot = {id = "org.springframework.boot"}', "spring-boot", "backend"),
        ("go.mod", "require x.test/gin-gonic/gin v1\nrequire x.test/gofiber/fiber v2 // indirect", "gin", "backend"),
        ("go.mod", "require (\n\tx.test/labstack/echo/v4 v4\n\tx.test/gofiber/fiber/v2 v2\n)", "echo fiber", "backend"),
        ("Cargo.toml", '[dependencies]\nactix-web = "4"\nrocket = "1"', "actix rocket", "backend"),
        ("Cargo.toml", '[workspace.dependencies]\naxum = {version = "1"}', "axum", "backend"),
        ("pom.xml", "<project><groupId>org.springframework.boot</groupId></project>", "spring-boot", "backend"),
        ("build.gradle.kts", 'plugins { id("org.springframework.boot") }', "spring-boot", "backend"),
        ("Gemfile", "gem 'rails', '~> 7'", "rails", "backend"),
        ("Api.csproj", '\ufeff<Project Sdk="Microsoft.NET.Sdk.Web"/>', "aspnet", "backend"),
        ("mix.exs", '[{:phoenix, "~> 1.7"}]', "phoenix", "backend"),
        ("pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter", "flutter", "frontend"),
    ],
)
def test_a_manifest_gives_its_frameworks_and_type(manifest, text, frameworks, kind):
    profile = planned({manifest: text}).profile
    assert (profile.frameworks, profile.type) == (frameworks.split(), kind)


def test_a_monorepo_is_the_sum_of_its_packages_and_the_config_overrides_it():
    files = {"web/package.json": npm("react"), "web/a.tsx": "a", "web/b.ts": "b", "api/go.mod": "", "api/a.go": "a"}
    files |= {"web/node_modules/x/package.json": npm("vue"), "fixtures/package.json": "{"}
    profile = planned(files).profile
    assert (profile.languages, profile.frameworks, profile.type) == (["typescript", "go"], ["react"], "fullstack")
    assert (len(profile.dimensions), profile.warnings[0].split()[0]) == (8, "fixtures/package.json")
    config = {"language": "javascript", "framework": "next", "projectType": "frontend", "aliases": {"@/": "src/"}}
    profile = planned(files | {".reflect.json": json.dumps(config)}).profile
    assert (profile.languages, profile.frameworks, profile.aliases) == (["javascript"], ["next"], {"@/": "src/"})
    assert profile.dimensions == ["CORRECTNESS", "UX", "ACCESSIBILITY"]
    profile = planned(files | {".reflect.json": '{"framework": " Remix "}'}).profile
    assert (profile.frameworks, profile.type, "remix" in profile.warnings[-1]) == (["remix"], "fullstack", True)
    assert planned({".reflect.json": '{"dimensions": ["error handling"]}'}).profile.dimensions == ["ERROR_HANDLING"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("package.json", '{"dependencies": '),
        ("package.json", "[]"),
        ("Cargo.toml", "[x"),
        ("pom.xml", "<a>"),
        ("pyproject.toml", "[x"),
        (".reflect.json", "{,}"),
        (".reflect.json", '{"projectType": "mobile"}'),
        (".reflect.json", '{"dimensions": ["SPEED"]}'),
    ],
)
def test_a_broken_manifest_or_config_is_named(name, text):
    with pytest.raises(Problem, match=f"^{name}"):
        planned({name: text})


def test_what_is_not_worth_reading_is_counted_and_a_long_file_comes_in_parts():
    files = {"long.py": "x = 1\n" * 10_000, "huge.py": "x = 1\n" * 200_000, "logo.png": "\0", "README.md": "Hi"}
    files |= {"vendor/a.go": "a", "a.min.js": "a", "b.js": "b;" * 9000, "c.go": "// Code generated by x. DO NOT EDIT."}
    found = planned(files, ignored=["secrets/"])
    assert (found.files, found.too_large) == (["long.py"], ["huge.py"])
    assert found.skipped == {"ignored": 1, "vendored": 1, "generated": 3, "binary": 1, "too large": 1, "not source": 1}
    assert [line for part in found.parts for line in range(part.first, part.last + 1)] == list(range(1, 10_001))
    assert len(found.parts) == 3
    assert [part.last for part in planned(files, changed={"long.py": [(9999, 9999)]}).parts] == [10_000]


def test_a_dry_run_starts_nothing_and_follows_each_scope(new_machine):
    machine = new_machine()
    project = machine.project({".gitignore": "local.py\n", "local.py": "0", "src/a.py": "1", "src/b é.ts": "2\n3\n"})

    def dry(*args, cwd=project):
        return json.loads(machine.run("review", "--dry-run", "--json", *args, cwd=cwd, check=True).stdout)

    committed(project)
    write_files(project, {"src/b é.ts": "2\n4\n", "new.py": "5", ".reflect/sessions/x/a.py": "6"})
    everything = dry("--all")
    assert (everything["files"], everything["skipped"]["ignored"]) == (["new.py", "src/a.py", "src/b é.ts"], 1)
    assert dry("--diff", "HEAD")["files"] == ["new.py", "src/b é.ts"]
    assert dry("--file", "a.py", "--glob", "**/*.{ts,go}", cwd=project / "src")["files"] == ["src/a.py", "src/b é.ts"]
    for args in (["--diff", "nowhere"], ["--file", "absent.py"], []):
        done = machine.run("review", *args, cwd=project)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert not (machine.data / "server.log").exists()


def test_a_diff_runs_nothing_that_the_repository_configures(new_machine, tmp_path):
    machine = new_machine()
    project = machine.project({"a.py": "1\n", "b.py": "2\n", "same.py": "3\n", "inner/c.py": "4\n"})
    repositories = {"inner": committed(project / "inner"), "outer": committed(project)}
    for name, top in repositories.items():
        git(top, "config", "core.fsmonitor", f"touch {tmp_path}/ran; false")
        git(top, "config", f"filter.{name}.clean", f"touch {tmp_path}/ran; cat")
        git(top, "config", f"filter.{name}.required", "true")
        git(top, "config", "filter.a=b.process", f"touch {tmp_path}/ran")
        write_files(top, {".git/info/attributes": f"*.py filter={name}\nb.py filter=a=b\n"})
    write_files(project, {"a.py": "5\n", "b.py": "6\n"})
    for name in ("same.py", "inner/c.py"):
        os.utime(project / name, (0, 0))
    done = machine.run("review", "--dry-run", "--json", "--diff", "HEAD", cwd=project, check=True)
    assert json.loads(done.stdout)["files"] == ["a.py", "b.py"]
    assert not (tmp_path / "ran").exists()


def test_a_diff_works_in_a_partial_clone(new_machine, tmp_path):
    machine = new_machine()
    origin = committed(machine.project({"a.py": "1\n"}))
    git(write_files(origin, {"a.py": "2\n"}), "commit", "-am", "Second")
    git(origin, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", origin.as_uri(), "partial")
    review = ("review", "--dry-run", "--diff", "HEAD~")
    assert "a.py" in machine.run(*review, cwd=tmp_path / "partial", check=True).stdout
