"""Install conda-forge packages into a folder. Runs inside a build, where py-rattler is installed."""

import argparse
import asyncio
import os
import re
import sys
from typing import Any

import rattler
from rattler.exceptions import SolverError

CHANNELS = [os.environ["CONDA_CHANNEL"]]
NO_SUCH_VERSION = 44


async def solve(gateway: Any, specs: list[str]) -> list[Any]:
    machine = rattler.VirtualPackage.detect()
    return list(await rattler.solve(CHANNELS, specs, gateway=gateway, virtual_packages=machine))


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


async def nearest(gateway: Any, name: str, wanted: str) -> list[str]:
    """The releases on either side of the one that was asked for."""
    found = await gateway.query(CHANNELS, [rattler.Subdir.current()], [name], recursive=False)
    versions = {str(record.version) for records in found for record in records}
    releases = sorted((version for version in versions if re.fullmatch(r"\d+(\.\d+)*", version)), key=numbers)
    target = numbers(re.findall(r"\d+(?:\.\d+)*", wanted)[0])
    below = sum(numbers(release) < target for release in releases)
    return releases[max(below - 1, 0) : below + 1]


async def main(prefix: str, packages: list[str], extras: list[str], without: list[str]) -> None:
    gateway = rattler.Gateway()
    print(f"Looking for {', '.join(packages)}", flush=True)
    try:
        records = await solve(gateway, packages)
    except SolverError:
        name, _, wanted = packages[0].partition(" ")
        if not wanted:
            raise
        print(" and ".join(await nearest(gateway, name, wanted)))
        sys.exit(NO_SUCH_VERSION)

    # Pinned, so that an extra can never pull the language back to an older release.
    names = {rattler.MatchSpec(package).name.normalized for package in packages}
    specs = [f"{r.name.normalized} =={r.version}" for r in records if r.name.normalized in names]
    print(f"Found {', '.join(specs).replace('==', '')}", flush=True)
    for extra in extras:
        try:
            records = await solve(gateway, [*specs, extra])
            specs.append(extra)
        except SolverError:
            print(f"Leaving out {extra}: no release fits", flush=True)

    records = [r for r in records if not r.name.normalized.startswith(tuple(without))]
    megabytes = sum(record.size or 0 for record in records) // 1_000_000
    print(f"Downloading {len(records)} packages ({megabytes} MB)", flush=True)
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix")
    parser.add_argument("packages", nargs="+")
    parser.add_argument("--extras", nargs="*", default=[])
    parser.add_argument("--without", nargs="*", default=[], help="starts of names to leave out")
    try:
        asyncio.run(main(**vars(parser.parse_args())))
    except Exception as error:
        sys.exit(f"error: {error}")
    # py-rattler's threads can crash the interpreter as it shuts down.
    sys.stdout.flush()
    os._exit(0)
