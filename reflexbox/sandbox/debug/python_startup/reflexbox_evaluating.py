"""How debugpy evaluates expressions and conditions."""

from __future__ import annotations

import ast
import contextlib
import io
import re
import sys
import textwrap
import traceback
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

looking = sys.modules["reflexbox_looking"]
VALUES, part = looking.VALUES, looking.part
NESTED = ("<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>", "<lambda>")
PRIVATE = re.compile(r"(?<![\w.])(\w+)\.(__\w+)\b(?<!__)")
MOST_HITS = 10_000

_last_hits: dict[object, int] = {}
"""By a frame and its line, the instruction at which that was last hit."""


def evaluate_like_a_repl() -> None:
    """debugpy first tries a text as an expression, and if it is none, as statements, of which it shows nothing."""
    variables, comm, printed = part("vars"), part("comm"), io.StringIO()
    evaluate = variables.evaluate_expression

    def evaluate_expression(debugger: object, frame: object, expression: str, is_exec: bool) -> object:
        _taken(printed)  # by an IDE's watch that failed
        expression = _with_private_names(expression, frame)
        steps = _steps(textwrap.dedent(expression)) if is_exec else [expression]
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            try:
                *_, value = [evaluate(debugger, frame, step, is_exec) for step in steps]
            except SystemExit:
                refusal = RuntimeError("the expression would have ended the process")
                if is_exec:
                    raise refusal from None
                return variables.ExceptionOnEvaluate(refusal, RuntimeError, None)
        if type(value).__name__ == "ExceptionOnEvaluate":
            return value
        said = _taken(printed)
        if VALUES["is_table"](value):
            shown = str(VALUES["table"](value))
        elif value is None:
            shown = "" if said or (is_exec and not steps[1:]) else "None"
        elif is_exec or said or looking.is_in_disguise(value):
            shown = VALUES["show"](value)
        else:
            return value
        text = (said + shown).rstrip("\n")
        return text if is_exec else looking.ReflexboxText(text)

    def refuse(debugger: object, request: object, kind: Any, error: Any, _: object) -> None:
        text = _taken(printed) + traceback.format_exception_only(kind, error)[-1].strip()
        comm._evaluate_response(debugger, request, result=text, error_message=text)

    variables.evaluate_expression, comm._evaluate_response_return_exception = evaluate_expression, refuse


def _with_private_names(text: str, frame: Any) -> str:
    """In a class `Cache`, `self.__hits` is `self._Cache__hits`."""

    def stored(found: re.Match[str]) -> str:
        owner = frame.f_locals.get(found[1])
        kinds = (owner if issubclass(type(owner), type) else type(owner)).__mro__
        known = {*VALUES["fields_of"](owner), *(name for kind in kinds for name in vars(kind))}
        names = [name for kind in kinds if (name := f"_{kind.__name__.lstrip('_')}{found[2]}") in known]
        return f"{found[1]}.{min(names, key=lambda name: name not in frame.f_code.co_names, default=found[2])}"

    return PRIVATE.sub(stored, text)


def _taken(printed: io.StringIO) -> str:
    text = printed.getvalue()
    printed.seek(0)
    printed.truncate()
    return text


def _steps(text: str) -> list[str]:
    """The statements, and then the last by itself if it is an expression."""
    *_, last = ast.parse(text).body or [ast.Pass()]
    if not isinstance(last, ast.Expr):
        return [text]
    lines = text.encode().splitlines(keepends=True)  # as the parser counts
    before = b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]
    return [before.decode(), str(ast.get_source_segment(text, last))]


def _codes(code: CodeType) -> list[CodeType]:
    return [code, *(each for inner in code.co_consts if isinstance(inner, CodeType) for each in _codes(inner))]


@lru_cache
def _in_long_statements(file: str) -> set[int]:
    """The lines of those that have several and no block, and of each `with`, to which Python comes back to leave it."""
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        nodes = [each for each in ast.walk(ast.parse(Path(file).read_bytes())) if isinstance(each, ast.stmt)]
        entered = {each.lineno for each in nodes if isinstance(each, (ast.With, ast.AsyncWith))}
        spans = (range(each.lineno, (each.end_lineno or 0) + 1) for each in nodes if not hasattr(each, "body"))
        return entered | {line for span in spans if span[1:] for line in span}
    return set()


def _is_echo(frame: Any) -> bool:
    """Python comes back to a call's first line once it has the arguments. That is no second hit."""
    if frame.f_lineno not in _in_long_statements(frame.f_code.co_filename):
        return False
    if len(_last_hits) > MOST_HITS:
        _last_hits.clear()
    key = id(frame), id(frame.f_code), frame.f_lineno
    before, _last_hits[key] = _last_hits.get(key, frame.f_lasti), frame.f_lasti
    return bool(before < frame.f_lasti)


def judge_conditions_in_their_scope(pydevd: Any) -> None:
    """A line with a generator or a lambda runs in several frames. An inner one counts only if it is named."""

    def handle(self: object, info: object, breakpoint: Any, frame: Any) -> bool:
        code = frame.f_code
        if (is_echo := _is_echo(frame)) or not breakpoint.condition:
            return not is_echo
        try:
            condition = compile(_with_private_names(breakpoint.condition, frame), "<condition>", "eval")
            named = {name for each in _codes(condition) for name in each.co_names}
            if code.co_name in NESTED and named.isdisjoint(code.co_varnames):
                return False
            return bool(eval(condition, {**frame.f_globals, **frame.f_locals}))
        except NameError:
            return code.co_name not in NESTED
        except Exception:  # a mistake in it would otherwise look like a line that never ran
            return True

    pydevd.PyDB.handle_breakpoint_condition = handle
    part("breakpoints").LineBreakpoint.has_condition = True
