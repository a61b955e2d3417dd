"""What a call has just returned. LLDB goes by C's convention, which Rust does not follow."""

from typing import Any, NamedTuple

import lldb  # type: ignore[import-not-found]

from .frames import Json, short
from .values import shown, variants_of

WORD = 8
INTEGERS, FLOATS = ("rax", "rdx"), ("xmm0", "xmm1")


class Call(NamedTuple):
    back: tuple[int, int]
    """The caller's instruction and stack pointer, once it has returned."""
    name: str
    kind: Any


class Scalar(NamedTuple):
    offset: int
    size: int
    registers: tuple[str, ...]
    """Those for its kind. There are none for a block of memory, such as an array."""


_calls: dict[int, Call] = {}
"""The innermost, at this stop and the one before."""


def just_returned(frame: Any) -> list[Json]:
    """The result of the call that was innermost at the last stop, if it has come back to this frame."""
    if frame.GetFrameID() or not frame.FindRegister("rax").IsValid():
        return []
    stop, function = frame.GetThread().GetProcess().GetStopID(), frame.GetFunction()
    before = _calls.get(max((each for each in _calls if each < stop), default=0))
    for old in sorted(_calls.keys() - {stop})[:-1]:
        del _calls[old]
    back = frame.GetThread().GetFrameAtIndex(1).GetPC(), frame.GetCFA()
    _calls[stop] = Call(back, short(function.GetName() or "?"), function.GetType().GetFunctionReturnType())
    if not (before and before.kind.IsValid() and before.back == (frame.GetPC(), frame.GetSP())):
        return []
    text = _read(frame, before.kind) if before.kind.GetName() != "void" else "()"
    return [{"name": f"(return) {before.name}", "value": text}] if text else []


def _read(frame: Any, kind: Any) -> str | None:
    if not (raw := _bytes(frame, kind)):
        return None
    data = lldb.SBData()
    data.SetDataWithOwnership(lldb.SBError(), bytes(raw), lldb.eByteOrderLittle, WORD)
    return shown(frame.FindRegister("rax").CreateValueFromData("result", data, kind))


def _bytes(frame: Any, kind: Any) -> bytes | bytearray | None:
    """One or two scalars come in a register each. Anything else fits into `rax`, or else that points at it."""
    size, scalars = kind.GetByteSize(), sorted(_scalars(kind, 0))
    if len(scalars) == 1 and scalars[0].registers == FLOATS and kind.IsAggregateType():
        return None  # it depends on `repr(C)`, of which there is no record
    if len(scalars) > 2 or not all(each.registers for each in scalars):
        if size > WORD:
            address = int.from_bytes(_register(frame, "rax", WORD), "little")
            return bytes(frame.GetThread().GetProcess().ReadMemory(address, size, lldb.SBError()) or b"")
        scalars = [Scalar(0, size, INTEGERS)]
    if any(each.size > WORD for each in scalars):
        return None
    raw, used = bytearray(size or 1), list[str]()
    for offset, length, registers in scalars:
        used.append(next(name for name in registers if name not in used))
        raw[offset : offset + length] = _register(frame, used[-1], length)
    return raw


def _register(frame: Any, name: str, size: int) -> bytes:
    return bytes(frame.FindRegister(name).GetData().ReadRawData(lldb.SBError(), 0, size))


def _scalars(kind: Any, offset: int) -> set[Scalar]:
    kind = kind.GetCanonicalType()
    if not (size := kind.GetByteSize()):
        return set()
    if kind.IsArrayType():
        return {Scalar(offset, size, ())}
    if not kind.IsAggregateType():
        is_float = kind.GetTypeFlags() & lldb.eTypeIsFloat
        return {Scalar(offset, size, FLOATS if is_float else INTEGERS)}
    kinds, mark = variants_of(kind)
    if filling := kinds.pop("$variant$", None):
        is_alone = not any(_scalars(each, offset) for each in kinds.values())
        return _scalars(filling, offset) if is_alone else {Scalar(offset, size, ())}
    parts = [(each, 0) for each in kinds.values()] + [mark] if mark else []
    parts = parts or [(each.GetType(), each.GetOffsetInBytes()) for each in kind.fields]
    return {each for member, at in parts for each in _scalars(member, offset + at)}
