"""The guard's two files in the data folder: the user's choice of actions, and the count of its decisions."""

import json
import os
import time

from reflexbox.folders import data_folder

ACTIONS_FILE = "guard.json"
TELEMETRY_FILE = "toolkit.jsonl"
TELEMETRY_BYTES = 8 * 2**20


def path_of(name: str) -> str:
    return os.path.join(data_folder(), name)


def chosen_actions() -> dict[str, str]:
    """Raises ValueError if the file is not a map from rules to actions."""
    try:
        with open(path_of(ACTIONS_FILE), "rb") as file:
            actions = json.load(file)
    except FileNotFoundError:
        return {}
    if not isinstance(actions, dict) or any(action not in ("block", "advise", "off") for action in actions.values()):
        raise ValueError('it must map the names of rules to "block", "advise" or "off"')
    return actions


def count(decision: str, tool: str | None, on_path: bool | None) -> None:
    """Never the command's text, and never sent anywhere."""
    if "0" in (os.environ.get("REFLEXBOX_TELEMETRY"), os.environ.get("REFLEX_TELEMETRY")):
        return
    record = {"time": int(time.time()), "decision": decision, "tool": tool, "on_path": on_path}
    path = path_of(TELEMETRY_FILE)
    try:
        os.makedirs(data_folder(), mode=0o700, exist_ok=True)
        with open(path, "a") as file:
            file.write(json.dumps(record) + "\n")
            if file.tell() > TELEMETRY_BYTES:
                os.replace(path, f"{path}.1")
    except OSError:
        return  # a count is never worth failing a command for
