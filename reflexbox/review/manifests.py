"""The names that a manifest depends on."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

from reflexbox.errors import Code, Problem

NAME = re.compile(r"[@\w][\w./-]*")
COMMENT = re.compile(r"(?m)(?:^|(?<=\s))(?:#|//).*|^.*// indirect$")
SECTION = re.compile(r"(?i)dependenc|^require|packages$|^libraries$|^plugins$")


def decoded(path: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Problem(Code.INVALID, f"{path} is not UTF-8. Save it as UTF-8 and try again.") from None


def json_object(path: str, data: bytes) -> dict[str, Any]:
    try:
        value = json.loads(decoded(path, data))
    except (ValueError, RecursionError) as error:
        raise Problem(Code.INVALID, f"{path} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise Problem(Code.INVALID, f"{path} must hold a JSON object.")
    return value


def dependencies(path: str, data: bytes) -> Iterator[tuple[str, bool]]:
    """Each name in lower case, and whether it is only for development. Manifests that are code give all their words."""
    try:
        if path.endswith(".json"):
            yield from _sections(json_object(path, data))
        elif path.endswith((".toml", "Pipfile")):
            yield from _sections(tomllib.loads(decoded(path, data)))
        elif path.endswith((".xml", ".csproj")):
            for element in ElementTree.fromstring(data).iter():
                yield from ((word.strip().lower(), False) for word in (element.text or "", *element.attrib.values()))
        else:
            yield from ((word, False) for word in NAME.findall(COMMENT.sub("", decoded(path, data)).lower()))
    except (ValueError, LookupError, RecursionError, ElementTree.ParseError) as error:
        raise Problem(Code.INVALID, f"{path} does not parse: {error}.") from None


def _sections(table: dict[str, Any], dev: bool = False) -> Iterator[tuple[str, bool]]:
    for key, value in table.items():
        for_development = dev or "dev" in key.lower()
        if SECTION.search(key):
            yield from ((name.lower(), for_development) for name in _names(value))
        elif isinstance(value, dict):
            yield from _sections(value, for_development)


def _names(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from NAME.findall(value)[:1]
    elif isinstance(value, dict):
        yield from value
        for item in value.values():
            if isinstance(item, dict):  # Gradle's catalogs name things by alias
                yield from _names([item.get("id"), item.get("module")])
            elif isinstance(item, list):  # a group of Python's
                yield from _names(item)
    elif isinstance(value, list):
        for item in value:
            yield from _names(item)
