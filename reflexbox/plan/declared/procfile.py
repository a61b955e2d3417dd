"""A Procfile, and the lists of Debian packages that hosting platforms read beside it."""

import re

from reflexbox.plan.findings import PORT, Declared, Findings, Rank
from reflexbox.plan.model import Fact


def read(found: Findings, folder: str) -> None:
    files = found.files
    for listing in files.find(folder, "Aptfile", "apt.txt", "packages.txt"):
        for line in re.finditer(r"(?m)^([a-z0-9][a-z0-9+.-]+)[ \t]*$", files.text(listing)[:5000]):
            found.packages.append(Fact(f"{line[1]}?", files.cite_at(listing, line.start())))
    if not (name := files.first(folder, "Procfile.dev", "Procfile.local", "Procfile")):
        return
    processes = {}
    for number, text in enumerate(files.text(name).splitlines()[:200], 1):
        if process := re.fullmatch(r"([\w-]+)\s*:\s*(\S.*)", text.strip()):
            processes[process[1]] = Fact(process[2], f"{name}:{number}")
        elif text.strip() and not text.lstrip().startswith("#"):
            files.refuse(name, "has a line that is not `name: command`", number)
    before = [processes.pop("release")] if "release" in processes else []
    for kind, command in processes.items():
        web = kind == "web"
        env = {"PORT": Fact(PORT, command.source)} if web else {}
        rank = Rank.PROCFILE if web or "web" not in processes else Rank.WORKER
        found.starts.append(Declared(rank, command.value, command.source, folder, env, before, web, kind))
