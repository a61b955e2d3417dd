"""Chooses among the ways to start that the files declare and that the conventions suggest."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reflexbox.plan import languages, node
from reflexbox.plan.adapting import PROGRAMS, WORKING, Adapter, Unusable
from reflexbox.plan.files import within
from reflexbox.plan.findings import Candidate, Findings, Rank
from reflexbox.plan.languages import Part
from reflexbox.plan.model import Process, Start
from reflexbox.plan.python import conventions, guided
from reflexbox.plan.python.needs import Needs

MAX_STARTS, MAX_PROCESSES = 12, 5
NEEDS_BROKER = r"\b(celery|rq|rqworker|dramatiq|arq)\b"
NO_SUBCOMMAND = r"flask|python3? (\./)?manage\.py"
"""A container for running commands by hand."""
SERVE = {"run", "runserver", "serve", "server"}


def candidates(found: Findings, adapter: Adapter, part: Part, needs: Needs) -> list[Candidate]:
    """The likeliest first."""
    files = found.files
    own: list[Candidate | None] = [languages.usual(files, part.language, part.folder)]
    if part.language == "python":
        own += conventions.starts(found, needs, part.folder)
    elif part.language == "node":
        own = [*node.starts(files, part.folder), *node.member_starts(files, part.folder)]
    conventional = list(filter(None, own))
    declared = [_ranked(each, part, needs, conventional) for each in _declared(found, adapter)]
    if part.language == "python" and not any(each.rank < Rank.README for each in [*declared, *conventional]):
        declared += guided.start(found, adapter, needs)
    unique: dict[str, Candidate] = {}
    for each in sorted([*declared, *conventional], key=lambda each: (each.rank, not each.start.serves)):
        unique.setdefault(each.start.line.replace("python3 ", "python "), each)
    return list(unique.values())[:MAX_STARTS]


def beside(start: Start, others: list[Candidate], *, has_broker: bool) -> list[Process]:
    """The workers that the project declares, or else the one that its queue calls for."""
    workers = [
        each
        for each in others
        if each.rank == Rank.WORKER and each.start.line != start.line and not each.start.serves
        if re.search(WORKING, each.start.command) or "Procfile" in each.start.source
        if "flower" not in each.start.command and (has_broker or not re.search(NEEDS_BROKER, each.start.command))
    ]
    first = next((each.start.source.partition(":")[0] for each in workers if each.name), None)
    chosen = [each for each in workers if each.name and each.start.source.startswith(f"{first}:")] or workers[:1]
    return [
        Process(each.start.command, each.start.source, each.start.folder, name=each.name or "worker")
        for each in chosen[:MAX_PROCESSES]
    ]


def _declared(found: Findings, adapter: Adapter) -> Iterator[Candidate]:
    for declared in found.starts:
        try:
            yield adapter.start(declared, [*found.env, *found.given])
        except Unusable as why:
            found.leave(declared.source, f"its command, since {why}")


def _ranked(candidate: Candidate, part: Part, needs: Needs, conventional: list[Candidate]) -> Candidate:
    start, rank = candidate.start, candidate.rank
    words = [word for word in start.command.split() if "=" not in word]
    usual = next((each.start for each in conventional if each.rank == Rank.USUAL), None)
    if usual and usual.entry and words[1:] == [within(start.folder, usual.entry)] and rank < Rank.WORKER:
        # The same program, and the file knows what it needs first.
        same = replace(usual, source=start.source, serves=start.serves)
        return (
            replace(candidate, rank=Rank.USUAL, start=replace(same, inferred=True)) if candidate.prepare else candidate
        )
    if any(words[0] in programs for language, programs in PROGRAMS.items() if language != part.language):
        rank = max(rank, Rank.WORKER)
    elif words[0] in needs.scripts and {*words[1:2]} & SERVE and conventions.WEB & needs.names().keys():
        start = replace(start, serves=True)
    elif not start.serves and needs.packaged and rank in (Rank.DOCKERFILE, Rank.COMPOSE, Rank.MAKEFILE, Rank.SCRIPT):
        rank = max(rank, Rank.WORKER) if re.search(r"\b(serve|worker)", start.command) else Rank.NEVER
    elif (rank == Rank.DEVCONTAINER and not start.serves) or re.fullmatch(NO_SUBCOMMAND, " ".join(words)):
        rank = Rank.NEVER
    elif re.search(r"\b(pytest|unittest|test|mkdocs|sphinx\S*|http\.server)( |$)", start.command):
        rank = Rank.NEVER if rank != Rank.PROCFILE else rank
    elif words[0] == "bash" and rank in (Rank.COMPOSE, Rank.DOCKERFILE):  # what it does is not known
        rank = Rank.PRODUCTION
    elif "runserver" not in start.command and any("runserver" in each.start.command for each in conventional):
        rank = max(rank, Rank.PRODUCTION)
    elif any(step.command == "npm run build" for each in conventional for step in each.prepare):
        rank = rank if " dev" in start.command else Rank.WORKER
    return replace(candidate, rank=rank, start=start)
