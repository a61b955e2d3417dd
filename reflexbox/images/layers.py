"""An image's layers, from the bottom: toolkit, languages, services, packages, our code. Their contents name them."""

import hashlib
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from reflexbox.images.catalog import BASE, LANGUAGES, Toolchain
from reflexbox.images.services import Server
from reflexbox.toolkit import manifest

LABEL = "reflexbox.layer"

_CODE_FOLDER = "/opt/reflexbox/lib/reflexbox"
_PACKAGE = Path(__file__).parent.parent
_RECIPES = _PACKAGE / "images" / "recipes"
_SANDBOX_CODE = (
    "__init__.py",
    "errors.py",
    "images/__init__.py",
    "images/catalog.py",
    "images/services.*",
    "images/toolkit.toml",
    "plan/**/*",
    "files/**/*",
    "wire/**/*",
    "sandbox/**/*",
)
_SDK_CODE = ("sdk/node/*", "sdk/python/reflexbox_sdk/*")
_ABOVE_SDKS = _PACKAGE if (_PACKAGE / "sdk").is_dir() else _PACKAGE.parent
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Layer:
    name: str
    title: str
    parent: "Layer | str"
    """The layer below, or the name of the Debian image."""
    files: Mapping[str, bytes]
    """What the build finds in /build. It runs `recipe.sh`, as root."""
    env: Mapping[str, str] = field(default_factory=dict)
    only_folder: str | None = None
    """Set when the recipe needs no network and writes nowhere else, which makes for a quicker build."""

    @cached_property
    def tag(self) -> str:
        parent = self.parent if isinstance(self.parent, str) else self.parent.tag
        made_of = repr((parent, sorted(self.files.items()), sorted(self.env.items())))
        return f"reflexbox-{self.name}:{hashlib.sha256(made_of.encode()).hexdigest()[:16]}"


def toolkit_layer(debian: str) -> Layer:
    tools = manifest.entries()
    packages = {
        source.upper(): " ".join(sorted({tool.package for tool in tools if tool.source == source}))
        for source in ("apt", "pip", "conda")
    }
    commands = " ".join(sorted(tool.command for tool in tools))
    files = recipe(script("toolkit"), COMMANDS=commands, **packages) | _installer()
    return Layer("layer-toolkit", "the toolkit", debian, files, {"PATH": _PATH, "LANG": "C.UTF-8"})


def image_layer(toolchain: Toolchain, toolkit: Layer) -> Layer:
    """The top layer, which sandboxes run."""
    parent = toolkit if toolchain.language == BASE or toolchain.image else _language_layer(toolchain, toolkit)
    for other in toolchain.others:
        parent = _language_layer(other, parent, added=True)
    for server in toolchain.services:
        parent = _service_layer(server, parent)
    if names := " ".join(toolchain.packages):
        parent = Layer(
            "layer-packages", f"Debian's {names.replace('?', '')}", parent, recipe(script("packages"), PACKAGES=names)
        )
    code = {
        f"reflexbox/{path.relative_to(root).as_posix()}": path.read_bytes()
        for root, patterns in ((_PACKAGE, _SANDBOX_CODE), (_ABOVE_SDKS, _SDK_CODE))
        for pattern in patterns
        for path in root.glob(pattern)
        if path.is_file() and "__pycache__" not in path.parts
    }
    files = recipe(script("code")) | code
    return Layer(
        "own" if toolchain.image else toolchain.language, "the supervisor", parent, files, only_folder=_CODE_FOLDER
    )


def _language_layer(toolchain: Toolchain, parent: Layer, *, added: bool = False) -> Layer:
    constraint = toolchain.constraint()
    name, language = toolchain.language, LANGUAGES[toolchain.language]
    prefix = f"/opt/toolchain-{name}" if added else "/opt/toolchain"
    wanted = {"PACKAGE": f"{language.package} {constraint}", "EXTRAS": " ".join(language.extras)}
    files = recipe(script(name), PREFIX=prefix, **wanted)
    env = {variable: value.replace("$PREFIX", prefix) for variable, value in language.env.items()}
    env["PATH"] = f"{prefix}/bin:{parent.env['PATH']}"
    title = f"{'an added ' if added else ''}{name} {constraint.removesuffix('.*')}"
    return Layer(f"layer-{name}", title, parent, files | _installer(), env)


def _service_layer(server: Server, parent: Layer) -> Layer:
    entry = server.entry
    lists = {
        "PACKAGES": [f"{entry['packages'][0]}={server.version}", *entry["packages"][1:], *server.extensions],
        "DEBIAN": entry.get("debian", ()),
        "CLIENTS": entry["clients"],
    }
    create = server.script("create") if entry["create"] else ""
    words = {name: " ".join(listed) for name, listed in lists.items()}
    files = recipe(script("service"), PREFIX=server.prefix, CREATE=create, **words)
    return Layer(f"layer-{server.kind}", f"the service {server}", parent, files | _installer())


def recipe(text: str, **variables: str) -> dict[str, bytes]:
    """A layer's files, given its bash script and the variables that the script reads."""
    lines = [f"{key}={shlex.quote(value)}" for key, value in variables.items()]
    return {"recipe.sh": "\n".join([*lines, script("prelude"), text]).encode()}


def script(name: str) -> str:
    # Read as text, so that a checkout with CRLF line ends gives the same script.
    return (_RECIPES / f"{name}.sh").read_text(encoding="utf-8")


def _installer() -> dict[str, bytes]:
    return {"conda.py": (_RECIPES / "conda.py").read_bytes()}
