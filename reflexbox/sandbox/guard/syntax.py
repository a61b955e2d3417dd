"""Reads a shell script into its simple commands, each with what it reads."""

import os
import shlex
from collections.abc import Iterator
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

from tree_sitter import Language, Node, Parser

WRAPPERS = {"sudo", "env", "time", "command", "nice", "nohup", "stdbuf", "timeout"}
ALIASES = {"egrep": "grep", "fgrep": "grep", "gawk": "awk", "mawk": "awk", "gsed": "sed"}
VALUED = {"grep": "efmABCdD", "sed": "efl", "awk": "fFvi", "curl": "oHdXu", "wget": "O"}
"""The short options of each tool that take a value."""
PASSING = {"cat", "head", "tail", "curl", "wget"}
"""Commands whose output is of the same kind as what they name."""


def _bash() -> Language:
    """The grammar's extension alone: its package also imports importlib.resources, a third of the hook's time."""
    package = find_spec("tree_sitter_bash")
    binding = package and PathFinder.find_spec("_binding", package.submodule_search_locations)
    if not binding:
        raise ModuleNotFoundError("tree_sitter_bash")
    return Language(module_from_spec(binding).language())


BASH = _bash()


class Command:
    def __init__(self, words: list[str], stdin: list[str], upstream: "Command | None") -> None:
        while words and (words[0] in WRAPPERS or words[0][:1] in "-0123456789" or "=" in words[0]):
            words = words[1:]
        name = os.path.basename(words[0]) if words else ""
        self.name = ALIASES.get(name, name)
        self.arguments = words[1:]
        self.upstream = upstream
        self.options, operands = self._split()
        self.files = [operand for operand in operands if operand != "-"] or stdin

    def sources(self) -> list[str]:
        """The files or URLs whose text reaches this command unchanged."""
        if not self.files and self.upstream and self.upstream.name in PASSING:
            return self.upstream.sources()
        return self.files

    def _split(self) -> tuple[set[str], list[str]]:
        options: set[str] = set()
        operands: list[str] = []
        rest = iter(self.arguments)
        for word in rest:
            if word == "--":
                operands += rest
            elif word.startswith("--"):
                options.add(word[2:].partition("=")[0])
            elif word.startswith("-") and word != "-":
                for position, letter in enumerate(word[1:], 2):
                    options.add(letter)
                    if letter in VALUED.get(self.name, "") and position == len(word):
                        next(rest, None)
                    if letter in VALUED.get(self.name, "") or (self.name, letter) == ("sed", "i"):
                        break
            elif word:  # BSD's `sed -i ''` has an empty suffix
                operands.append(word)
        if self.name in ("curl", "wget"):
            return options, [operand.partition("?")[0] for operand in operands if "/" in operand][-1:]
        if self.name not in VALUED:
            return options, [operand for operand in operands if not operand.isdigit()]
        return options, operands if options & {"e", "f", "regexp", "expression", "file"} else operands[1:]


class Script:
    """A script that does not parse has no commands."""

    def __init__(self, text: str) -> None:
        root = Parser(BASH).parse(text.strip().encode(errors="replace")).root_node
        nodes = [] if root.has_error else list(_walk(root))
        comments = [node for node in nodes if node.type == "comment" and node.end_byte == root.end_byte]
        self.raw = any(_text(comment)[1:].replace(":", " ").split()[:1] == ["raw"] for comment in comments)
        self.commands: list[Command] = []
        before: dict[int, Command] = {}
        for node in nodes:
            if node.type == "command":
                stage = node.parent if node.parent and node.parent.type == "redirected_statement" else node
                pipeline = stage.parent.id if stage.parent and stage.parent.type == "pipeline" else node.id
                command = before[pipeline] = Command(_words(node), _stdin(stage), before.get(pipeline))
                self.commands.append(command)
                if command.name in ("bash", "sh") and "c" in command.options and command.files:
                    self.commands += Script(command.files[0]).commands


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _word(node: Node) -> str:
    try:
        return " ".join(shlex.split(_text(node)))
    except ValueError:
        return _text(node)


def _words(command: Node) -> list[str]:
    parts = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    return list(map(_word, parts))


def _stdin(stage: Node) -> list[str]:
    redirects = (child for child in stage.named_children if child.type == "file_redirect")
    return [_word(redirect.named_children[-1]) for redirect in redirects if redirect.children[0].type == "<"]
