"""A Sentry event: as its SDKs send it, alone or in an envelope, or as its API returns it."""

import re
from typing import Any
from urllib.parse import urlencode

from reflexbox.models.crashes import Error, Frame, SourceLine, Variable
from reflexbox.models.fixes import Report, ReportedRequest
from reflexbox.orchestrator.fixes.reports import stacks
from reflexbox.orchestrator.text.rendering import clip, compact

Json = dict[str, Any]
SECRET = re.compile(r"(?i)auth|cookie|token|secret|key|passw|session|signature|csrf|forwarded|real-ip")
MAX_VALUES, VALUE_BYTES, BODY_BYTES, BREADCRUMBS = 30, 500, 4000, 15


def event_in(documents: list[Any]) -> Json | None:
    """A webhook wraps it in `data.event` or `data.error`, and a listing in an array."""
    for document in (each for found in documents for each in (found if isinstance(found, list) else [found])):
        data = _part(document, "data")
        for event in (_object(document), _part(document, "event"), _part(data, "event"), _part(data, "error")):
            if event.keys() & {"exception", "entries", "logentry"} or {"event_id", "message"} <= event.keys():
                return event
    return None


def read(event: Json) -> Report:
    event |= {str(entry.get("type")): entry.get("data") for entry in _objects(event.get("entries"))}
    error = None
    for value in _values(event.get("exception"))[-stacks.MAX_CAUSES :]:  # the causes come first
        frames = _objects(_part(value, "stacktrace").get("frames"))[: -stacks.MAX_FRAMES - 1 : -1]
        kind, message = _text(value.get("type")), _text(value.get("value"))
        error = Error(type=kind, message=message, frames=list(map(_frame, frames)), cause=error, members=[])
    logged = _part(event, "logentry") or _part(event, "message")
    message = _text(logged.get("formatted") or logged.get("message") or event.get("message"))
    facts = [f"{name}: {_text(event[name])}" for name in ("transaction", "release", "extra") if event.get(name)]
    crumbs = [
        " ".join(_text(crumb[name]) for name in ("category", "message", "data") if crumb.get(name))
        for crumb in _values(event.get("breadcrumbs"))[-BREADCRUMBS:]
    ]
    text = "\n".join(filter(None, [message, *facts, *(["Before it:", *crumbs] if crumbs else [])]))
    return Report(kind="sentry", title="", errors=[error] if error else [], request=_request(event), text=text)


def _frame(given: Json) -> Frame:
    line = given.get("lineno") or given.get("lineNo")
    line = line if isinstance(line, int) and 0 < line < 2**31 else 0
    file = given.get("abs_path") or given.get("absPath") or given.get("filename")
    frame = stacks.frame(_text(file), line, _text(given.get("function")))
    code = given.get("context_line") or _pairs(given.get("context")).get(str(line))
    frame.source = [SourceLine(number=line, text=_text(code).strip())] if code else []
    values = list(_part(given, "vars").items())[:MAX_VALUES]
    frame.locals = [Variable(name=_text(name), value=_text(value)) for name, value in values if name[:2] != "__"]
    return frame


def _request(event: Json) -> ReportedRequest | None:
    if not (request := _part(event, "request")).get("url"):
        return None
    query = request.get("query_string") or request.get("query")
    query = query if isinstance(query, str) else urlencode(_pairs(query))
    headers = list(_pairs(request.get("headers")).items())[:MAX_VALUES]
    return ReportedRequest(
        method=_text(request.get("method")) or "GET",
        url=_text(request["url"]) + (f"?{_text(query)}" if query else ""),
        headers={_text(name): value for name, value in headers if not SECRET.search(name)},
        body=_text(request.get("data") or "", BODY_BYTES),
    )


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _part(value: Any, name: str) -> Json:
    return _object(_object(value).get(name))


def _objects(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _values(value: Any) -> list[Json]:
    return _objects(value.get("values") if isinstance(value, dict) else value)


def _pairs(value: Any) -> dict[str, str]:
    pairs = value if isinstance(value, list) else list(map(list, _object(value).items()))
    return {_text(pair[0]): _text(pair[1]) for pair in pairs if isinstance(pair, list) and len(pair) == 2}


def _text(value: Any, limit: int = VALUE_BYTES) -> str:
    return clip(value if isinstance(value, str) else "" if value is None else compact(value), limit)
