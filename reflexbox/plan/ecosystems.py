"""Each ecosystem's manifests and the packages that they name, also for those that no sandbox can run."""

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from reflexbox.files.languages import SIGNS
from reflexbox.plan import installers
from reflexbox.plan.files import Files, parent, string, table
from reflexbox.plan.languages import MORE_MANIFESTS
from reflexbox.plan.python.needs import Needs

WORD = r"[@\w][\w./-]*"
COMMENT = r"(?m)(?:^|(?<=\s))(?:#|//).*|^.*// indirect$"


class Package(NamedTuple):
    name: str
    for_development: bool = False


class Ecosystem(NamedTuple):
    manifests: tuple[str, ...]
    read: Callable[[Files, str], Iterator[Package]]

    def has_manifest(self, path: str) -> bool:
        name, with_folder = posixpath.basename(path), "/".join(path.split("/")[-2:])
        return any(fnmatchcase(with_folder if "/" in pattern else name, pattern) for pattern in self.manifests)


def _python(files: Files, manifest: str) -> Iterator[Package]:
    """Of the manifest's whole folder, since they refer to each other."""
    folder = parent(parent(manifest)) if posixpath.basename(parent(manifest)) == "requirements" else parent(manifest)
    needs = Needs(files, folder)
    choices = installers.fitting(files, "python", folder)
    for each in dict.fromkeys(choice.manifest for choice in choices) or [needs.at("pyproject.toml")]:
        needs.read(each)
        needed = needs.names()
        yield from (Package(name, name not in needed) for name in needs.names(development=True))


def _json(*sections: str) -> Callable[[Files, str], Iterator[Package]]:
    def read(files: Files, manifest: str) -> Iterator[Package]:
        for section in sections:
            yield from (Package(name, "dev" in section) for name in table(files.json(manifest), section))

    return read


def _cargo(files: Files, manifest: str) -> Iterator[Package]:
    stated = files.toml(manifest)
    for scope in (stated, table(stated, "workspace"), *table(stated, "target").values()):
        for section in ("dependencies", "build-dependencies", "dev-dependencies"):
            for name, facts in table(scope, section).items():
                yield Package(string(facts, "package") or name, section.startswith("dev"))


def _words(files: Files, manifest: str) -> Iterator[Package]:
    """For a manifest that is code, or whose packages can stand anywhere in it: all that could be a name."""
    if manifest.endswith((".xml", "proj")):
        text = " ".join(files.xml(manifest).get("texts", ()))
    else:
        text = re.sub(COMMENT, "", files.text(manifest))
    return map(Package, re.findall(WORD, text))


RUNNABLE = {
    "python": Ecosystem((*SIGNS["python"].manifests, *MORE_MANIFESTS["python"], "requirements*.txt"), _python),
    "node": Ecosystem(
        SIGNS["node"].manifests, _json("dependencies", "peerDependencies", "optionalDependencies", "devDependencies")
    ),
    "go": Ecosystem(SIGNS["go"].manifests, _words),
    "rust": Ecosystem(SIGNS["rust"].manifests, _cargo),
    "dotnet": Ecosystem(SIGNS["dotnet"].manifests, _words),
}
FOREIGN = {
    "ruby": Ecosystem(("Gemfile",), _words),
    "php": Ecosystem(("composer.json",), _json("require", "require-dev")),
    "jvm": Ecosystem(("pom.xml", "build.gradle*", "libs.versions.toml"), _words),
    "elixir": Ecosystem(("mix.exs",), _words),
    "dart": Ecosystem(("pubspec.yaml",), _words),
}
ECOSYSTEMS = RUNNABLE | FOREIGN
