"""Which stacks serve the request that was sent, on a server that has other work too.

A probe may know the path. Or else it is read from the routes that the source names round a stack's frames, and from a
request among their locals.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import starmap, takewhile, zip_longest
from urllib.parse import unquote

from reflexbox.sandbox.diagnosis import source
from reflexbox.sandbox.diagnosis.project import Place, Project, indent, where
from reflexbox.sandbox.diagnosis.sight import Json

URL = re.compile(r"""\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::[\w${}]+)?(/[^\s"';|&]*)""")
ROUTE = re.compile(
    r"""(?i)(?:\b(?:route|get|post|put|patch|delete|all|use|handle\w*|add_\w+|startswith|hasprefix)\((?:[\w.]+, )?"""
    r"""|==+ |\bcase |^\s*)["'`](?:[A-Z]+ )?(/[^"'`\s]*)["'`]|(?<![\w.])path\(["']([^"'\s]*)["'],"""
)
PREFIX = r"""(?m)^{} = [\w.]+\([^()]*prefix=["']([^"']+)"""
PARAMETER = re.compile(r"<[^>]*>|\{[^}]*\}|:\w+\??|\*\w*")
REQUEST = re.compile(
    r"""(?:\*?\w*(?:Request|IncomingMessage)\b|\w+\(command=|\{Method: )"""
    r""".*?\b(?:path|Path|url|originalUrl)(?:=|: )["'](/[^"'?]*)"""
)
UNSURE = re.compile(r"[$\[{%]|[^ -~]")
"""In a path: what the shell or curl fills in, or what servers decode in their own ways."""
TIMER = re.compile(r"setInterval\(")
ANOTHERS, UNKNOWN = -1, 0
"""Any greater fit is of the request."""
EXACT = 1000
MOST_FRAMES = 12


def paths_in(command: str) -> tuple[str, ...]:
    return tuple(URL.findall(command))


class Routes:
    def __init__(self, targets: Iterable[str], project: Project) -> None:
        self._paths = list(map(_path, targets))
        self._project = project
        self._of_place, self._of_function = cache(self._fits_at), cache(self._registered)

    def fit(self, own: list[Json], request: str | None = None) -> int:
        """How closely a stack of the project's, which may be known to serve a path, is tied to one of the requests."""
        if known := self.of_path(request):
            return known
        frames = own[-MOST_FRAMES:] if self._paths else []
        fits = [fit for frame in frames for fit in (*self._of_place(where(frame)), *self._of_locals(frame))]
        return max(fits) if any(fit > UNKNOWN for fit in fits) else min(fits, default=UNKNOWN)

    def of_path(self, request: str | None) -> int:
        """An app that is mounted under a prefix sees only the end of a path."""
        if not (request and self._paths):
            return UNKNOWN
        if (path := _path(request)) in self._paths:
            return EXACT
        is_unsure = any(each.endswith(path) or UNSURE.search(each) for each in self._paths)
        return UNKNOWN if is_unsure else ANOTHERS

    def handlers(self) -> list[Place]:
        """The lines that name the route which fits best, in JavaScript."""
        lines = ((place, _routes(text)) for place, text in self._project.all_lines([".js", ".mjs", ".cjs", ".ts"]))
        fits = {place: max(map(self._of_route, routes)) for place, routes in lines if routes}
        best = max(fits.values(), default=UNKNOWN)
        return [place for place, fit in fits.items() if fit == best > UNKNOWN]

    def sides(self, stacks: list[list[Json]], requests: Iterable[str | None] = ()) -> list[int]:
        """Of each, 1 if it is the request's, or else `UNKNOWN` or `ANOTHERS`. A loose fit counts if none is closer."""
        fits = list(starmap(self.fit, zip_longest(stacks, requests)))
        least = 1 if self._paths[1:] else max((fit for fit in fits if UNKNOWN < fit < EXACT), default=1)
        return [1 if fit >= least else min(fit, UNKNOWN) for fit in fits]

    def _of_locals(self, frame: Json) -> Iterator[int]:
        """A crash keeps one example's values, so a path that only starts alike tells nothing."""
        for found in filter(None, (REQUEST.match(each["value"]) for each in frame.get("locals") or ())):
            if (path := found[1].rstrip("/")) in self._paths:
                yield EXACT
            elif not any(path.split("/")[:2] == each.split("/")[:2] or each.endswith(path) for each in self._paths):
                yield ANOTHERS

    def _fits_at(self, place: Place) -> list[int]:
        text, blocks = self._project.text, [place]
        while block := self._project.opener(blocks[-1]):
            blocks.append(block)
        start = source.head(place, self._project)
        name = source.function_name(text(start))
        lines = [*map(text, blocks[1:]), *self._decorators(start), *self._of_function(name, place[0])]
        fits = [max(map(self._of_route, routes)) for line in lines if (routes := self._mounted(line, place[0]))]
        # The line's own may be a request that it makes, so that can only count in favour.
        fits += [fit for route in _routes(text(place)) if (fit := self._of_route(route)) > UNKNOWN]
        words = {_plain(word) for path in self._paths for word in path.split("/")[-1:] if word}
        if _plain(name) in words:
            fits.append(1)
        if TIMER.match(text(blocks[-1])):
            fits.append(ANOTHERS)
        return fits

    def _mounted(self, line: str, file: str) -> list[str]:
        """Its routes, under the prefix that their router was made with."""
        router = re.match(r"\s*@(\w+)\.", line)
        made = router and re.search(PREFIX.format(router[1]), "\n".join(self._project.lines(file)))
        return [(made[1].rstrip("/") if made else "") + route for route in _routes(line)]

    def _decorators(self, start: Place) -> Iterator[str]:
        depth, above = indent(self._project.text(start)), self._project.lines(start[0])[: start[1] - 1][:-12:-1]
        lines = list(takewhile(lambda text: indent(text) > depth or text.lstrip().startswith(("@", "#[", ")")), above))
        while lines and not lines[-1].lstrip().startswith(("@", "#[")):
            lines.pop()
        return iter(lines)

    def _registered(self, function: str, file: str) -> list[str]:
        """The lines that hand it to a router."""
        pattern = rf"""["'`], .*\b{re.escape(function)}\b(?!\()"""
        return [self._project.text(where(each)) for each in self._project.search(pattern, [file])] if function else []

    def _of_route(self, route: str) -> int:
        """It may be mounted under a prefix, or be one."""
        parts = PARAMETER.split(f"/{route.strip('/')}".rstrip("/"))
        if not (letters := len("".join(parts).replace("/", ""))):
            return UNKNOWN
        pattern = "[^/]*".join(map(re.escape, parts))
        ends = [found[1] == "" for path in self._paths if (found := re.search(f"{pattern}(/|$)", path))]
        return letters * (1 + max(ends)) if ends else ANOTHERS


def _path(target: str) -> str:
    return unquote(target.partition("?")[0]).rstrip("/")


def _routes(line: str) -> list[str]:
    return [found[1] or found[2] for found in ROUTE.finditer(line)]


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())
