"""Crashes, as they happen. A probe sends this message (see `sandbox/probes`); `box.crashes.add` takes the same:

    {"kind": "crash",
     "language": "python",
     "origin": "uncaught",        or "logged" (the app caught it and lives on), "rejection", "task", "panic"
     "pid": 12, "thread": "MainThread",                                                         both optional
     "request": "/orders/7",      optional: the path that was being served
     "renews": true,              optional: a repeat's values are to replace those that are kept
     "error": ERROR}

    ERROR    {"type": "KeyError", "message": "'id'",
              "frames": [FRAME],                  innermost first
              "cause": ERROR,                     optional: what led to this one
              "members": [ERROR]}                 optional: of an exception group or an AggregateError

    FRAME    {"file": "/sandbox/workspace/app.py", absolute (no file:// URL), or a name such as node:internal/timers
              "line": 12, "function": "total",
              "locals": [VARIABLE],               optional
              "skipped": 900}                     optional: how many frames were left out after this one

    VARIABLE {"name": "order", "value": "Order(id=7)",       always text, as the language would print it
              "children": [VARIABLE]}                        optional: what `value` does not show; two levels deep

With the kind "handed", a process of a pool tells of an error that it passes on to its caller.

A probe keeps its report small and looks without side effects. The supervisor does the rest: it tells the project's
frames from libraries', attaches source, masks secrets (by name, and inside printed values), cuts what is too long,
and groups repeats by type and stack. So a probe may send a repeat without locals, and with `"count": N` for N of them.
"""

from typing import Any

Json = dict[str, Any]
