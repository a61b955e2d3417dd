"""Finds the errors and their frames in a text. It goes by each line alone, since a pasted stack is seldom whole."""

import re
from dataclasses import dataclass, field

from reflexbox.models.crashes import Error, Frame, SourceLine

MAX_ERRORS, MAX_FRAMES, MAX_CAUSES = 200, 300, 8
_TYPE = r"(?:[A-Za-z_][\w`]*[.+])*(?:[A-Z]\w*)?(?:Error|Exception|Exit|Interrupt|Failure)"
_FILE = r"(?:[A-Za-z]:)?[^\s:]"

BEFORE_THEIR_ERROR = [
    re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9})(?:, in (?P<function>.+))?'),
    re.compile(rf"(?P<file>{_FILE}+\.py):(?P<line>\d{{1,9}}):(?: in (?P<function>\S+))?$"),
]
"""Python's frames, and pytest's."""
RAISED_AT = re.compile(rf"(?P<file>{_FILE}+\.py):(?P<line>\d{{1,9}}): [\w.]+$")
AFTER_THEIR_ERROR = [
    re.compile(r"at (?P<function>[^(]+)\(.*?\)\S* in (?P<file>.+):line (?P<line>\d{1,9})"),
    re.compile(r"(?:at )?(?:async )?(?P<function>[^(]+) \((?P<file>.+):(?P<line>\d{1,9}):\d+\)"),
    re.compile(r"(?:at (?:async )?|\u276f (?:(?P<function>\S+) )?)(?P<file>[^(]+?):(?P<line>\d{1,9}):\d+(?: \{)?$"),
    re.compile(rf"(?P<file>{_FILE}[^:]*\.go):(?P<line>\d{{1,9}})(?: \+0x\w+.*)?$"),
]
"""Those of .NET, Node, Rust and Go. The last two name the function on the line above."""
FUNCTION_ABOVE = re.compile(r"\d+: +(?:0x\w+ - )?(.+?)(?:::h[0-9a-f]{16})?$|(?:\S+/)?(\S+)\([^()]*\)$")
ERRORS = [
    re.compile(r"(?:http2?: )?(?P<type>panic|fatal error)(?: serving \S+)?: (?P<message>.*?)(?: \[recovered.*\])?$"),
    re.compile(
        r"thread '.*?'(?: \(\d+\))? (?P<type>panic)ked at (?:'(?P<message>.*)', )?(?P<file>.+):(?P<line>\d{1,9}):\d+:?$"
    ),
    re.compile(rf"(?P<file>{_FILE}+_test\.go):(?P<line>\d{{1,9}}): (?P<message>.*)"),
    re.compile(
        rf"(?:Unhandled exception\. |Uncaught |cause: |.{{0,80}}?(?:\]|[A-Z]{{4}}):? +)??"
        rf"(?P<type>{_TYPE})(?: \[\w+\])?(?:: (?P<message>.*))?$"
    ),
]
ANY_ERROR = re.compile(r"(?P<type>(?:\w+\.)*_?[A-Z]\w*|(?:\w+\.)+\w+(?=: ))(?:: (?P<message>.*))?$")
"""After Python's frames, where nothing else can stand."""
TAP_ERROR, TAP_TYPE = re.compile(r"""error: (?:\|-$|(['"`])(?P<message>.*)\1$)"""), re.compile(r"name: '(\w+)'$")
CAUSE_FOLLOWS = re.compile(r"(?:\[cause\]:|Caused by:|--->(?: \(Inner Exception #\d+\))?) +")
CAUSE_ENDS = "--- End of inner exception stack trace ---"
CAUSE_CAME_FIRST = ("The above exception was the direct cause", "During handling of the above exception")
BEGINS = re.compile(
    rf"\s*(?:File \"|Traceback |at \S|\d+: |E  |goroutine \d|stack backtrace|note: |panic: |thread '|---|\[signal "
    rf"|{_TYPE}(?::|$)|\S+\(.*\)$|(?:exit status|created by|Node\.js) )"
)
"""What no wrapped line goes on with."""


@dataclass
class Reader:
    errors: list[Error] = field(default_factory=list)
    _open: list[Error] = field(default_factory=list)
    """The newest error, and those of its causes whose frames are still to come."""
    _waiting: list[Frame] = field(default_factory=list)
    _depth: int = 0
    """How far the last of Python's frames was indented."""
    _cause: Error | None = None
    _above: str = ""
    _lacks_message: bool = False

    def read(self, line: str) -> None:
        line = re.sub(r"^ +\| ", "", line)  # in an exception group
        text, depth = line.strip(), len(line) - len(line.lstrip())
        if self._lacks_message:
            self._open[-1].message, self._lacks_message = text, False
        elif text.startswith(CAUSE_CAME_FIRST) and self.errors:
            self._cause = self.errors.pop()
        elif text.startswith("Traceback (most"):
            self._waiting = []
        elif found := TAP_ERROR.match(text):
            self._begin(found)
            self._lacks_message = text.endswith("|-")
        elif self._open and not self._open[-1].type and (found := TAP_TYPE.match(text)):
            self._open[-1].type = found[1]
        elif text == CAUSE_ENDS:
            del self._open[max(1, len(self._open) - 1) :]
        elif found := _first(BEFORE_THEIR_ERROR, text):
            self._waiting.append(_frame(found))
            self._depth = depth
        elif self._open and (found := RAISED_AT.match(text)):
            self._open[-1].frames.insert(0, _frame(found))
        elif self._open and (found := _first(AFTER_THEIR_ERROR, text)):
            self._add(_frame(found, self._above))
        elif text.startswith("E   "):
            self._of_pytest(text[1:].strip())
        elif self._waiting and self._waiting[-1].function and (depth > self._depth or not ANY_ERROR.match(text)):
            last = self._waiting[-1]
            last.source = last.source or [SourceLine(number=last.line, text=text)]
        elif self._waiting and (found := ANY_ERROR.match(text)) and (self._waiting[-1].function or "Error" in text):
            self._begin(found)
        elif self._open and (lead := CAUSE_FOLLOWS.match(text)) and (found := ERRORS[-1].match(text, lead.end())):
            if len(self._open) < MAX_CAUSES:
                self._open[-1].cause = cause = _error(found)
                self._open.append(cause)
        elif not text.startswith("raise ") and not line.startswith("\tpanic") and (found := _first(ERRORS, text)):
            self._begin(found)
            self._lacks_message = text.startswith("thread ") and text.endswith(":")
        self._above = text

    def _of_pytest(self, text: str) -> None:
        if not self._above.startswith("E "):
            said = f"AssertionError: {text}" if text.startswith("assert") else text
            if found := ANY_ERROR.match(said):
                self._begin(found)

    def _begin(self, found: re.Match[str]) -> None:
        error = _error(found)
        error.frames += self._waiting[: -MAX_FRAMES - 1 : -1]
        error.cause = self._cause if _length(self._cause) < MAX_CAUSES else None
        self._waiting, self._cause, self._open = [], None, [error]
        if len(self.errors) == MAX_ERRORS:  # a long log ends with what stopped it
            del self.errors[MAX_ERRORS // 2]
        self.errors.append(error)

    def _add(self, frame: Frame) -> None:
        frames = self._open[-1].frames
        if frames and not frames[0].function and frames[0].line == frame.line and frame.file.endswith(frames[0].file):
            del frames[0]  # Rust names the place twice
        if len(frames) < MAX_FRAMES:
            frames.append(frame)


def errors_in(lines: list[str]) -> list[Error]:
    reader = Reader()
    for line in lines:
        reader.read(line)
    return reader.errors


def _first(patterns: list[re.Pattern[str]], text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.match(text) for pattern in patterns)), None)


def _frame(found: re.Match[str], above: str = "") -> Frame:
    named = FUNCTION_ABOVE.match(above) if found["file"].endswith((".go", ".rs")) else None
    function = (named[1] or named[2]) if named else found.groupdict().get("function")
    return frame(found["file"], int(found["line"]), function or "")


def frame(file: str, line: int, function: str) -> Frame:
    """It is a library's until the project is found to have its file."""
    return Frame(file=file, line=line, function=function, library=True, source=[], locals=[], skipped=0)


def _error(found: re.Match[str]) -> Error:
    facts = found.groupdict()
    frames = [_frame(found)] if facts.get("file") else []
    return Error(type=facts.get("type") or "", message=facts["message"] or "", frames=frames, cause=None, members=[])


def _length(error: Error | None) -> int:
    return 1 + _length(error.cause) if error else 0
