"""How the project's `lru_cache`s and `cache`s have fared."""

import gc

from . import stacks, values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

KEYS = 20


def told() -> "Iterator[dict[str, Any]]":
    for cache in stacks.instances("functools", "_lru_cache_wrapper"):
        function = cache.__dict__.get("__wrapped__")
        if type(function) is type(told) and stacks.is_own((code := function.__code__).co_filename):
            hits, misses, limit, _ = cache.cache_info()
            place = {"file": code.co_filename, "line": code.co_firstlineno}
            yield dict(place, hits=hits, misses=misses, limit=limit, unequal=_unequal(cache))


def _unequal(cache: object) -> str:
    """A class among its arguments whose instances have the same fields, but compare by identity."""
    held = gc.get_referents(cache)
    keys = [*held, *(key for each in held if type(each) is dict for key in list(each)[:KEYS])]
    seen: dict[tuple[type, str], object] = {}
    for part in [part for key in keys if type(key) is tuple for part in key][:KEYS]:
        kind: Any = type(part)
        if kind.__hash__ is object.__hash__ and values.fields_of(part):
            text = values.show(values.fields_of(part))
            if "…" not in text and seen.setdefault((kind, text), part) is not part:
                return str(kind.__name__)
    return ""
