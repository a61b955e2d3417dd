"""What a project's files ask for: an installer, a language version, an image."""

import pytest

from reflexbox.cli.options import read_project_file
from reflexbox.errors import Problem
from reflexbox.images import own
from reflexbox.images.catalog import Toolchain
from reflexbox.orchestrator.dependencies.settings import InstallSettings
from reflexbox.orchestrator.policy.settings import PolicySettings
from reflexbox.orchestrator.sessions.fleet import Fleet, passing_id
from reflexbox.orchestrator.settings import ServerSettings
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.plan import installers, versions
from reflexbox.plan.files import Files
from reflexbox.plan.python import foreign
from reflexbox.wire.addresses import Address, as_ip
from tests.support.machine import write_files

PACKAGE = '{"dependencies": {"a": "1"}}'


@pytest.fixture(params=["clean", "windows"])
def workspace(request, tmp_path):
    def make(files):
        if request.param == "windows":
            files = {name: f"{text}\n".replace("\n", "\r\n").encode("utf-8-sig") for name, text in files.items()}
        return Files(write_files(tmp_path, files))

    return make


@pytest.mark.parametrize(
    ("language", "files", "chosen"),
    [
        ("python", {"requirements.txt": "flask"}, ("uv pip", ".")),
        ("python", {"requirements.txt": "# none yet\n\n"}, None),
        ("python", {"pyproject.toml": "[tool.ruff]\n[project]\ndependencies = [\n]"}, None),
        ("python", {"pyproject.toml": "[project]\ndependencies = [\n  'flask',\n]"}, ("uv", ".")),
        ("python", {"pyproject.toml": "[tool.poetry.dependencies]\nflask = '*'"}, ("Poetry", ".")),
        ("python", {"pyproject.toml": "", "uv.lock": "", "requirements.txt": "flask"}, ("uv", ".")),
        ("python", {"requirements.txt": "a", "api/requirements.txt": "b"}, ("uv pip", "api")),
        ("python", {"package.json": PACKAGE}, None),
        ("node", {"package.json": '{"type": "module", "dependencies": {}}'}, None),
        ("node", {"package.json": PACKAGE, "node_modules/a/index.js": ""}, None),
        ("node", {"api/package.json": PACKAGE}, ("npm", "api")),
        ("node", {"api/package.json": PACKAGE, "package.json": "{}", "package-lock.json": "{}"}, ("npm", "api")),
        ("node", {"api/package.json": PACKAGE, "package.json": '{"workspaces": ["api"]}'}, ("npm", ".")),
        ("node", {"api/package.json": PACKAGE, "package.json": "{}", "pnpm-lock.yaml": ""}, ("pnpm", ".")),
        ("go", {"go.mod": "module a\ngo 1.22"}, None),
        ("go", {"go.mod": "module a\nrequire (\n\tb v1.0.0\n)"}, ("go mod", ".")),
        ("rust", {"Cargo.toml": "[package]\n[dependencies]\n# none\n\n[profile.dev]"}, None),
        ("rust", {"Cargo.toml": "[dependencies]\n# numbers\nitoa = '1'"}, ("Cargo", ".")),
        ("dotnet", {"api/a.csproj": "<Project/>"}, None),
        ("dotnet", {"api/a.csproj": '<PackageReference Include="a"/>'}, ("NuGet", "api")),
    ],
)
def test_the_installer(workspace, language, files, chosen):
    files = workspace(files)
    choice = installers.choose(files, language, "api/main")
    installs = choice and not installers.is_vendored(files, choice)
    assert ((choice.row["name"], choice.folder) if installs else None) == chosen


@pytest.mark.parametrize(
    ("language", "files", "constraint"),
    [
        ("python", {".python-version": "# pinned\n3.11.4\n3.9"}, "3.11.4.*"),
        ("python", {".python-version": "cpython@3.12", "api/pyproject.toml": ""}, "3.12.*"),
        ("python", {".python-version": "shop", "pyproject.toml": "project.requires-python = '< 3.12'"}, "<3.12"),
        ("python", {"pyproject.toml": "project.requires-python = '>=3.9, !=3.10.*'"}, "3.13.*"),
        ("python", {"pyproject.toml": "project.requires-python = '~=3.11.0'"}, ">=3.11.0,3.11.*"),
        ("python", {"pyproject.toml": "tool.poetry.dependencies.python = '^3.9'"}, "3.13.*"),
        ("node", {".nvmrc": "v22.1.0", "api/.nvmrc": "lts/Iron"}, "20.*"),
        ("node", {".nvmrc": "lts/*", "package.json": '{"engines": {"node": "20.x"}}'}, "20.*"),
        ("node", {"package.json": '{"engines": {"node": "^20.19 || >= 22.12"}}'}, "24.*"),
        ("node", {"package.json": '{"engines": {"node": "18 || 20 - 22"}}'}, "18.*|>=20,<23"),
        ("go", {"go.mod": "module a\n\ngo 1.22.0\ntoolchain go1.23.4"}, "1.26.*"),
        ("go", {"go.mod": "go 1.27"}, ">=1.27"),
        ("rust", {"rust-toolchain.toml": "[toolchain]\nchannel = '1.80'"}, "1.80.*"),
        ("rust", {"rust-toolchain": "stable"}, "1.96.*"),
        ("dotnet", {"global.json": '{\n// pinned\n"sdk": {"version": "8.0.100",}}'}, "8.*"),
        ("dotnet", {"global.json": '{"sdk": {"version": "10.0.100"}}'}, "10.*"),
        ("dotnet", {"global.json": '{"sdk": {"version": "8.0.100", "rollForward": "latestMajor"}}'}, "10.*"),
    ],
)
def test_the_version(workspace, language, files, constraint):
    version = versions.wanted(workspace(files), "api/main", language).version
    assert Toolchain(language, version).constraint() == constraint


def test_a_version_that_cannot_be_had_is_named(workspace):
    with pytest.raises(Problem, match=r"'nightly'.*nearest is the default"):
        versions.wanted(workspace({"rust-toolchain.toml": "[toolchain]\nchannel = 'nightly'"}), ".", "rust")


def test_a_version_file_that_powershell_wrote_is_read(tmp_path):
    files = Files(write_files(tmp_path, {".python-version": "3.12\r\n".encode("utf-16")}))
    assert versions.wanted(files, ".", "python").version == "3.12"


def test_a_no_break_space_in_reflexbox_toml_is_named(tmp_path):
    write_files(tmp_path, {"reflexbox.toml": "# a\xa0comment\nsetup = 'make\xa0deps'"})
    with pytest.raises(Problem, match="line 2 has a no-break space"):
        read_project_file(tmp_path)


@pytest.mark.anyio
async def test_the_sweep_spares_an_install_until_its_time_is_up_or_its_server_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("REFLEXBOX_DATA_DIR", str(tmp_path))
    settings, db = ServerSettings(), Database(sqlite_url(tmp_path))
    killed, fleet = (Fleet(settings, PolicySettings(), db) for _ in range(2))
    working = {passing_id(600), passing_id(600, fleet.leases.id)}
    left = {passing_id(-1), passing_id(600, killed.leases.id)}
    write_files(tmp_path / "sandboxes" / db.install, {f"{sandbox}/file": "" for sandbox in working | left})
    await fleet.sweep()
    assert await fleet.runtimes["local"].sandboxes() == working


def test_only_debian_and_ubuntu_images_are_taken():
    tools = "/usr/bin/bash\n/usr/bin/apt-get\n"
    own.judge("mine", f'{tools}ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"')
    own.judge("mine", f"{tools}ID=debian")
    for release, message in {
        'ID=alpine\nPRETTY_NAME="Alpine Linux"': "mine is Alpine Linux",
        f'{tools}ID=debian\nVERSION_ID="11"': "Debian 12 or Ubuntu 24.04",
        'ID=debian\nVERSION_ID="12"': "lacks bash or apt-get",
        "": "no known distribution",
    }.items():
        with pytest.raises(Problem, match=message):
            own.judge("mine", release)


def test_an_install_reaches_its_index_and_no_other_internal_address():
    policy, inside = InstallSettings(python_index="https://me:secret@10.1.2.3/simple").allow_list(), [as_ip("10.1.2.3")]
    assert policy.choose(Address("10.1.2.3", 443), inside) == inside
    with pytest.raises(Problem, match="private"):
        policy.choose(Address("10.1.2.3", 5432), inside)


@pytest.mark.parametrize(
    ("poetrys", "pips"),
    [
        ("^1.2", ">=1.2,==1.*"),
        ("~1.2.3", ">=1.2.3,==1.2.*"),
        ("^0.0.2-alpha.24", ">=0.0.2-alpha.24,==0.0.2.*"),
        ("^0.0b1", ">=0.0b1,==0.0.*"),
        ("1.0.0-rc.1", "==1.0.0-rc.1"),
        (">=1, <2", ">=1,<2"),
    ],
)
def test_poetrys_versions_in_pips_notation(poetrys, pips):
    assert foreign.poetry({"stubs": poetrys}) == [f"stubs{pips}"]
