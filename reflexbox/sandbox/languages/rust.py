import json
import re
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.plan.compiled import NOT_THE_PROGRAM
from reflexbox.sandbox.building import Build
from reflexbox.sandbox.languages import Launch, relative

Json = dict[str, Any]


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    return ["cargo", "run"] if entry.is_dir() else [relative(entry, cwd)]


async def build(job: Build) -> list[str]:
    if manifests := job.nearest("Cargo.toml"):
        return [await _build_package(job, manifests[0].parent)]
    source = job.entry if job.entry.is_file() else job.entry / "main.rs"
    program = job.products / "rust" / source.stem
    program.parent.mkdir(parents=True, exist_ok=True)
    await job.run("rustc", source, "--edition=2021", "-g", "--crate-name=main", "-o", program, cwd=source.parent)
    return [str(program)]


async def _cargo(job: Build, folder: Path, *arguments: str) -> list[Json]:
    printed = bytearray()
    await job.run("cargo", *arguments, cwd=folder, stdout=printed.extend)
    return [json.loads(line) for line in printed.splitlines() if line.startswith(b"{")]  # macros may print too


async def _build_package(job: Build, folder: Path) -> str:
    [metadata] = await _cargo(job, folder, "metadata", "--no-deps", "--format-version=1")
    package, target = _choose(metadata, job.entry, folder)
    arguments = ["--package", package["id"], f"--{target['kind'][0]}", target["name"]]
    arguments += [f"--features={feature}" for feature in target.get("required-features", [])]
    if job.debug:
        arguments += ["--config=profile.dev.debug=true", "--config=profile.dev.opt-level=0"]
    lock = Path(metadata["workspace_root"], "Cargo.lock")
    had_lock = lock.exists()
    try:
        messages = await _cargo(job, folder, "build", "--message-format=json-render-diagnostics", *arguments)
    finally:
        if not had_lock:  # it would show as a change that nobody made
            lock.unlink(missing_ok=True)
    return str([message["executable"] for message in messages if message.get("executable")][-1])


def _choose(metadata: Json, entry: Path, folder: Path) -> tuple[Json, Json]:
    """The program whose source is the entry, or else the one that `cargo run` would pick in `folder`."""
    targets = [(package, target) for package in metadata["packages"] for target in package["targets"]]
    named = [pair for pair in targets if Path(pair[1]["src_path"]) == entry and pair[1]["crate_types"] == ["bin"]]
    programs = [pair for pair in targets if pair[1]["kind"] == ["bin"]]
    near = [pair for pair in programs if Path(pair[0]["manifest_path"]).parent == folder] or programs
    default = [pair for pair in near if pair[0].get("default_run") == pair[1]["name"]]
    main = [pair for pair in near if Path(pair[1]["src_path"]) == folder / "src/main.rs"]
    found = named or default or main or near
    found = [pair for pair in found if pair[0]["id"] in metadata.get("workspace_default_members", ())] or found
    meant = [pair for pair in found if not re.search(NOT_THE_PROGRAM, relative(Path(pair[1]["src_path"]), folder))]
    if len(found := meant or found) == 1:
        return found[0]
    if not found:
        raise Problem(Code.INVALID, "This package has no program. For its tests, use --command 'cargo test'.")
    sources = ", ".join(relative(Path(target["src_path"]), folder) for _, target in found)
    raise Problem(Code.INVALID, f"There are several programs. Name one of {sources}.")
