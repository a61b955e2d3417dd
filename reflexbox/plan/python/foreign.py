"""Pipenv's, Poetry's and conda's dependencies, in pip's notation."""

import re
from typing import Any

from reflexbox.plan.files import Files, Table, items, string, strings, table
from reflexbox.plan.python.requirements import canonical

ON_PYPI = {
    "pytorch": "torch",
    "opencv": "opencv-python",
    "py-opencv": "opencv-python",
    "pytables": "tables",
    "matplotlib-base": "matplotlib",
    "python-graphviz": "graphviz",
    "msgpack-python": "msgpack",
    "pyqt": "pyqt5",
    "redis-py": "redis",
    "dask-core": "dask",
    "seaborn-base": "seaborn",
}
NOT_PYTHON = r"_.*|lib(?!rosa|cst|sass).*|r-.*|xorg-.*|cuda.*|mkl.*|.*_(linux|osx|win)-64|.*compilers?|python(_abi)?|pip|conda.*|mamba|nodejs|git|make|gcc|openssl|ca-certificates|sqlite|tk|xz|zlib|bzip2|zstd|ncurses|readline|blas|cpuonly|ffmpeg|postgresql|vc|vs\d+_runtime"  # noqa: E501


def pipenv(files: Files, name: str) -> tuple[list[str], list[str]]:
    """The packages and the development packages, at their locked versions where the lock file has them."""
    pipfile, lock = files.toml(name), files.json(f"{name}.lock")

    def section(declared: str, locked: str) -> list[str]:
        wanted = {canonical(key): spec for key, spec in table(pipfile, declared).items()}
        wanted |= {canonical(key): spec for key, spec in table(lock, locked).items()}
        return [_requirement(key, spec) for key, spec in wanted.items()]

    return section("packages", "default"), section("dev-packages", "develop")


def poetry(declared: Table) -> list[str]:
    return [
        _requirement(name, spec)
        for name, specs in declared.items()
        for spec in (specs[-1:] if isinstance(specs, list) else [specs])
        if name != "python" and not table(spec).get("optional")
    ]


def conda(files: Files, name: str) -> list[str]:
    """Its packages are taken from the Python index, by the same names."""
    lines = []
    for item in items(files.yaml(name), "dependencies"):
        lines += strings(item, "pip")
        found = isinstance(item, str) and re.match(r"(?:\S+::)?([\w.-]+)\s*([<>=!~]*)\s*([^=\s]*)", item)
        if found and not re.fullmatch(NOT_PYTHON, found[1]):
            series = f"=={found[3].rstrip('.*')}.*" if found[2] in ("=", "") and found[3] else found[2] + found[3]
            lines.append(ON_PYPI.get(found[1], found[1]) + series)
    return lines


def _requirement(name: str, spec: Any) -> str:
    extras = f"[{','.join(listed)}]" if (listed := strings(spec, "extras")) else ""
    if path := string(spec, "path"):
        return f"{path if path.startswith(('.', '/')) else f'./{path}'}{extras}"
    if git := string(spec, "git"):
        ref = next(filter(None, (string(spec, key) for key in ("ref", "rev", "tag", "branch"))), "")
        return f"{name}{extras} @ git+{git.removeprefix('git+')}{ref and f'@{ref}'}"
    if url := string(spec, "file") or string(spec, "url"):
        return f"{name}{extras} @ {url}"
    markers = [f"({string(spec, 'markers')})"] if string(spec, "markers") else []
    markers += [f"{key} {string(spec, key)}" for key in ("sys_platform", "os_name") if string(spec, key)]
    version = _specifier(spec if isinstance(spec, str) else string(spec, "version"))
    return f"{name}{extras}{version}{'; ' if markers else ''}{' and '.join(markers)}"


def _specifier(text: str) -> str:
    clauses = []
    for sign, number in re.findall(r"([<>=!~^]*)\s*(\d[\w.*!+-]*)", text.rpartition("|")[2]):
        parts = re.split(r"[^\d.]", number)[0].strip(".").split(".")[:3]
        if sign in ("^", "~"):
            kept = (
                next((index for index, part in enumerate(parts) if part != "0"), len(parts) - 1) if sign == "^" else 1
            )
            clauses += [f">={number}", f"=={'.'.join(parts[: kept + 1])}.*"]
        else:
            clauses.append(f"{'==' if sign in ('', '=') else sign}{number}")
    return ",".join(clauses)
