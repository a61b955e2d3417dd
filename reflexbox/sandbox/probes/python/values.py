"""Values as text, read from their fields. None of the app's code runs: a repr may hang, query or drain something."""

import gc
import os
import sys
from _weakref import ref
from itertools import islice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

ITEMS = 20
ROWS = 5
CHARACTERS = 200
"""Of one string."""
PLAIN_TYPES = {
    "builtins": "NoneType bool int float complex range ellipsis function generator coroutine",
    "_thread": "lock RLock",
    "pandas": "Timestamp Timedelta Period Interval NaTType NAType",
    "asyncpg": "UUID",
    "bson": "ObjectId Decimal128",
    "lxml": "_Element",
    "pydantic_core": "Url MultiHostUrl",
    "shapely": "Point LineString Polygon MultiPoint MultiLineString MultiPolygon",
    "xml": "Element",
    "yarl": "URL",
    "zoneinfo": "ZoneInfo",
}
PLAIN_MODULES = {"datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress", "re", "_io", "socket", "numpy"}
"""Their reprs are brief and harmless."""
ROW_TYPES = {
    "asyncpg": "Record",
    "multidict": "MultiDict CIMultiDict MultiDictProxy CIMultiDictProxy",
    "sqlalchemy": "Row LegacyRow RowMapping",
    "sqlite3": "Row",
}
"""Native code has their names and values, and gives them with no query."""
TELLING = {
    ("aiohttp", "ClientResponse"): "status _body _url",
    ("asyncio", "Event"): "_value _waiters",
    ("asyncio", "Lock"): "_locked _waiters",
    ("asyncio", "Queue"): "_queue _maxsize _unfinished_tasks",
    ("asyncio", "Semaphore"): "_value _waiters",
    ("celery", "AsyncResult"): "id _cache",
    ("concurrent", "Future"): "_state _result _exception",
    ("django", "BaseForm"): "_errors cleaned_data data instance",
    ("django", "HttpResponseBase"): "status_code _container headers",
    ("django", "LazyObject"): "_wrapped",
    ("django", "QuerySet"): "model _result_cache",
    ("http", "BaseHTTPRequestHandler"): "command path",
    ("httpx", "Response"): "status_code _content",
    ("requests", "Response"): "status_code _content url",
    ("sqlalchemy", "InstanceState"): "session_id expired_attributes",
    ("starlette", "Response"): "status_code body",
    ("threading", "Condition"): "_lock",
    ("threading", "Event"): "_flag",
    ("threading", "Semaphore"): "_value",
    ("unittest", "NonCallableMock"): "_mock_name _mock_call_count _mock_call_args",
    ("werkzeug", "Response"): "_status_code response headers",
}
"""By a base class, the fields that matter. They would be lost behind many others."""
DATES = ("datetime", "date", "timedelta")
VIEWS = ("dict_keys", "dict_values", "dict_items", "odict_keys", "odict_values", "odict_items")
BRACKETS: "dict[Any, Any]" = {dict: "{}", list: "[]", tuple: "()", set: "{}", frozenset: "{}"}
CONTAINERS = set(map(id, BRACKETS))
"""By id, since a metaclass may have its own `__eq__`."""
STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
LIBRARIES = ("<frozen", STANDARD_LIBRARY, os.path.dirname(__file__))
EXTRA = "__pydantic_extra__"
SLOT = type(vars(slice)["start"])


def show(value: "Any", depth: int = 3, room: int = 600) -> str:
    """`room` is roughly the length at which to stop."""
    try:
        return _show(value, depth, room)
    except Exception:  # such as a dict that another thread is changing
        return f"<{type(value).__name__}>"


def _show(value: "Any", depth: int, room: int) -> str:
    value = behind(value)
    kind = type(value)  # `isinstance` would ask a proxy for its `__class__`
    name, module = kind.__name__, kind.__module__
    if (known := _known(value, depth, room)) is not None:
        return known
    fields = fields_of(value)
    if "_name_" in fields and "_value_" in fields:
        return f"{name}.{fields['_name_']}"
    base: Any
    for base in (str, bytes, bytearray):
        if issubclass(kind, base):
            size, most = base.__len__(value), min(CHARACTERS, max(room, 60))
            return repr(base.__getitem__(value, slice(most))) + (f"…({size} long)" if size > most else "")
    for base in (int, float):
        if issubclass(kind, base):
            return f"{name}({base.__repr__(value)})"
    if issubclass(kind, tuple) and any("_fields" in vars(each) for each in kind.__mro__):
        fields = dict(zip(kind._fields, tuple.__iter__(value)))  # type: ignore[attr-defined]
    elif base := container(kind):
        if any(each.__name__ == "UserList" for each in kind.__mro__):  # as a list itself, it is empty
            value = fields["data"]
        pairs = _entries(value) if base is dict else ((None, item) for item in base.__iter__(value))
        body = _listed(pairs, base.__len__(value), ": " if base is dict else "", depth, room)
        body += "," if base is tuple and tuple.__len__(value) == 1 else ""
        left, right = BRACKETS.get(base, "[]")
        return (
            f"{left}{body}{right}" if kind is dict or kind is list or kind is tuple else f"{name}({left}{body}{right})"
        )
    elif issubclass(kind, BaseException):
        fields = {"args": BaseException.args.__get__(value), **fields}  # type: ignore[attr-defined]
    else:
        fields = _of_request(fields) if name.endswith("Request") else _telling_first(kind, fields)
    if not fields or (module == "os" and name == "_Environ") or issubclass(kind, type(sys)):
        return f"<{name}>"
    is_test = any(base.__module__ == "unittest.case" for base in kind.__mro__)
    if (is_test or is_standard(module)) and not issubclass(kind, (tuple, BaseException)):
        depth = min(depth, 2)
        fields = {name: item for name, item in fields.items() if not _is_machinery(name, item)}
    public = sorted(fields.items(), key=lambda field: field[0].startswith("_"))
    return f"{name}({_listed(public, len(public), '=', depth, room)})"


def _entries(value: "Any") -> "Iterable[tuple[Any, Any]]":
    """An `OrderedDict` keeps its order beside the dict that it is."""
    ordered = getattr(sys.modules.get("collections"), "OrderedDict", dict)
    return (ordered if issubclass(type(value), ordered) else dict).items(value)


def behind(proxy: "Any") -> "Any":
    """What Flask's `request` or `g` stands for. Any other proxy would have to run code, and is left as it is."""
    fields = fields_of(proxy) if type(proxy).__name__ == "LocalProxy" else {}
    if type(variable := fields.get("_LocalProxy__wrapped")).__name__ != "ContextVar":
        return proxy
    cells = (each.cell_contents for each in fields["_get_current_object"].__closure__)
    names = [each.__reduce__()[1][0] for each in cells if type(each).__name__ == "attrgetter"]
    held = variable.get(proxy)  # type: ignore[union-attr]
    return next((each for name, each in fields_of(held).items() if name.lstrip("_") in names), proxy if names else held)


def _is_machinery(name: str, value: object) -> bool:
    return name.startswith("_") or type(value) is type(len)


def _known(value: "Any", depth: int, room: int) -> "str | None":
    """Of a type whose fields would tell little, and whose own methods are harmless."""
    kind = type(value)
    name, package = kind.__name__, kind.__module__.partition(".")[0]
    is_pandas = package == "pandas" and name.endswith(("Index", "Dtype", "Categorical"))
    is_array = (package, name) == ("numpy", "ndarray") or (is_pandas and not name.endswith("Dtype"))
    if is_array and value.dtype.kind == "O":  # its repr would ask each item for its own
        return f"{name}([{_listed(((None, each) for each in value[:ITEMS]), len(value), '', depth, room)}])"
    if _is_hint(value):
        return _hint(value)
    if is_pandas or package in PLAIN_MODULES or name in PLAIN_TYPES.get(package, "").split():
        return repr(value)[:CHARACTERS]
    if name in ROW_TYPES.get(package, "").split():
        pairs = zip(getattr(value, "_fields", None) or value.keys(), value) if name.endswith("Row") else value.items()
        return f"{name}({_listed(pairs, len(value), '=', depth, room)})"
    if package == "builtins" and name in VIEWS:
        return f"{name}([{_listed(((None, each) for each in value), len(value), '', depth, room)}])"
    if package == "builtins" and name == "mappingproxy":
        return show(gc.get_referents(value)[0], depth, room)
    if package == "_asyncio" and name in ("Future", "Task"):
        return f"{name}({_listed((facts := _of_future(value)).items(), len(facts), '=', depth, room)})"
    if package == "unittest" and name == "_Call":
        *_, args, options = value
        given = [*((None, each) for each in args), *((f"{key}=", each) for key, each in options.items())]
        return f"call({_listed(given, len(given), '', depth, room)})"
    if package == "builtins" and name in ("frame", "traceback"):
        frame, line = (value, value.f_lineno) if name == "frame" else (value.tb_frame, value.tb_lineno)
        return f"<{name} {_place(frame, line)}>"
    if kind is type(sys):
        return f"<module {vars(value).get('__name__')}>"
    if issubclass(kind, ref):
        return "<dead weakref>" if (held := ref.__call__(value)) is None else f"weakref({show(held, depth, room)})"
    if package == "builtins" and name == "method":
        return f"<method {value.__func__.__qualname__}>"
    if is_table(value):
        return f"{name}({value.shape[0]} rows: {_first_rows(value, depth, room)})"
    dated: Any = next((base for base in kind.__mro__ if base.__module__ == "datetime" and base.__name__ in DATES), None)
    return dated.__repr__(value) if dated else type.__repr__(value) if issubclass(kind, type) else None


def _is_hint(value: object) -> bool:
    kind = type(value)
    return kind.__module__ == "typing" or (
        kind.__module__ == "types" and kind.__name__ in ("GenericAlias", "UnionType")
    )


def _hint(value: "Any") -> str:
    """A type, as it is written. The parts of a `Literal` or an `Annotated` may be the app's objects."""
    if not _is_hint(value):
        return value.__name__.replace("NoneType", "None") if issubclass(type(value), type) else show(value, 1, 60)
    extra = getattr(value, "__metadata__", ())
    if not (parts := [*map(_hint, (*getattr(value, "__args__", ()), *extra))]):
        return repr(value).replace("typing.", "")
    if "Union" in type(value).__name__:
        return " | ".join(parts)
    return f"{'Annotated' if extra else _hint(value.__origin__)}[{', '.join(parts)}]"


def _of_future(future: "Any") -> "dict[str, Any]":
    """Not by `exception()`, after which asyncio would no longer warn that nobody had asked for it."""
    facts = {"state": future._state, "result": future._result, "exception": future._exception}
    if frame := getattr(getattr(future, "_coro", None), "cr_frame", None):
        facts["at"] = _place(frame, frame.f_lineno)
    return {name: each for name, each in facts.items() if each is not None}


def _place(frame: "Any", line: int) -> str:
    return f"{frame.f_code.co_name} {os.path.basename(frame.f_code.co_filename)}:{line}"


def _telling_first(kind: type, fields: "dict[str, Any]") -> "dict[str, Any]":
    if fields.keys() > {"_sa_instance_state"}:  # SQLAlchemy's, which tells something only when no column is loaded
        del fields["_sa_instance_state"]
    listed = (TELLING.get((base.__module__.partition(".")[0], base.__name__), "") for base in kind.__mro__)
    first = {name.lstrip("_"): fields.pop(name) for name in next(filter(None, listed), "").split() if name in fields}
    return {**first, **fields}


def _of_request(fields: "dict[str, Any]") -> "dict[str, Any]":
    """What was asked comes first. WSGI's variables start with the server's environment, and ASGI's with versions."""
    raw = fields.get("environ", fields.get("scope", fields.get("env")))
    if type(raw) is not dict or not ("PATH_INFO" in raw or "path" in raw):
        return fields
    keys = {"method": "REQUEST_METHOD", "path": "PATH_INFO"}
    asked = {name: found for name, key in keys.items() if (found := fields.get(name) or raw.get(name) or raw.get(key))}
    if query := raw.get("QUERY_STRING") or raw.get("query_string"):
        asked["query_string"] = query
    return {**asked, **{name: each for name, each in fields.items() if name not in ("environ", "env", "META", "scope")}}


def is_library(file: str) -> bool:
    return file.startswith(LIBRARIES) or "-packages/" in file


def is_standard(module: str) -> bool:
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in sys.builtin_module_names or (file.startswith(STANDARD_LIBRARY) and "-packages/" not in file)


def is_table(value: object) -> bool:
    kind = type(value)
    return kind.__name__ in ("DataFrame", "Series") and kind.__module__.partition(".")[0] in ("pandas", "polars")


def _first_rows(value: "Any", depth: int, room: int) -> str:
    """Column by column, after an index that is more than the rows' numbers."""
    head = value.head(ROWS)
    index: Any = getattr(head, "index", None)
    columns = [] if type(index).__name__ in ("NoneType", "RangeIndex") else [("index", index)]
    size = len(columns) + (head.shape[1] if head.shape[1:] else 1)
    if not head.shape[1:]:
        columns.append((head.name or "values", head))
    else:
        columns += islice(((each.name, each) for each in head) if index is None else head.items(), ITEMS)
    return _listed(((str(name), each.to_list()) for name, each in columns), size, "=", depth, room)


def table(value: "Any") -> str:
    """As its library prints it."""
    if type(value).__module__.startswith("polars"):
        return repr(value)
    if value.ndim == 1:
        return str(value.to_string(max_rows=ITEMS, name=True, dtype=True, length=True))
    kinds = ", ".join(f"{name}: {kind}" for name, kind in islice(value.dtypes.items(), ITEMS))
    return f"{value.to_string(max_rows=ITEMS, max_cols=ITEMS, show_dimensions=True)} {kinds}"


def container(kind: type) -> "Any":
    deque = getattr(sys.modules.get("collections"), "deque", None)
    return next((base for base in kind.__mro__ if id(base) in CONTAINERS or base is deque), None)


def fields_of(value: object) -> "dict[str, Any]":
    found: dict[str, Any] = {}
    # Native code can name a base whose slots its objects lack, as asyncpg does. To read one would crash the process.
    layout: Any = [type(value)]
    while layout[-1].__base__:
        layout.append(layout[-1].__base__)
    for base in type(value).__mro__:
        for name, member in vars(base).items() if "__slots__" in vars(base) or "__dict__" in vars(base) else ():
            try:
                if name == "__dict__" and not isinstance(member, property):
                    found.update(islice(member.__get__(value).items(), 200))
                elif type(member) is SLOT and id(base) in map(id, layout) and (name[:2] != "__" or name == EXTRA):
                    found[name] = member.__get__(value)
            except AttributeError:  # an empty slot
                continue
    found.update(found.pop(EXTRA, None) or {})
    if not found and type(value).__name__ == "SimpleNamespace":
        return dict(vars(value))
    return {name: item for name, item in found.items() if name not in debuggers(found)}


def debuggers(fields: "dict[str, Any]") -> "tuple[str, ...]":
    """The names that the debugger puts on the app's threads and errors."""
    if "_native_id" in fields:
        return "__pydevd_id__", "additional_info", "stop_reason"
    return "__pydevd_tag__", "__reflexbox_noted__"


def _listed(pairs: "Iterable[tuple[Any, Any]]", size: int, joint: str, depth: int, room: int) -> str:
    parts: list[str] = []
    for key, item in islice(pairs, ITEMS if depth else 0):
        if room <= 0:
            break
        label = show(key, 1, 60) if joint == ": " else key or ""
        parts.append(f"{label}{joint}{show(item, depth - 1, room if size == 1 else room // 2)}")
        room -= len(parts[-1]) + 2
    return ", ".join(parts + ([f"…{size - len(parts)} more"] if size > len(parts) else []))
