import json
from pathlib import Path
from typing import Any

from reflexbox.errors import Code, Problem
from reflexbox.sandbox.languages import Launch, relative, usual_entry

USUAL = ("index.js", "server.js", "app.js", "main.js", "index.mjs", "index.ts")


def read_package(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "package.json").read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError) as error:
        raise Problem(Code.INVALID, f"package.json is not a JSON object: {error}.") from None


def command(entry: Path, cwd: Path, launch: Launch) -> list[str]:
    if entry.is_dir():
        package = read_package(entry)
        if "start" in package.get("scripts", {}):
            options = [f"--node-options={' '.join(launch.node_args)}"] if launch.node_args else []
            return ["npm", "start", "--silent", *options, "--"]
        entry = usual_entry(entry, (str(package.get("main", "")), *USUAL))
    return ["node", *launch.node_args, relative(entry, cwd)]
