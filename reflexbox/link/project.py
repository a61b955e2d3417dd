"""Which of the user's files make up the project."""

import os
import socket
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from reflexbox.errors import Code, Problem
from reflexbox.files.folder import Expected, stamp_of
from reflexbox.files.languages import holds_projects, language_of_manifest, uv_workspace_of
from reflexbox.files.moves import is_direct
from reflexbox.files.trees import Tree, check_name, folders_of, readable
from reflexbox.ignoring import EXCLUDE, LEFT_OUT, Patterns, Rules, is_ignored
from reflexbox.link import repository
from reflexbox.link.applies import OwnFolder
from reflexbox.local_server import private_file
from reflexbox.settings import Settings, data_dir

Listed = dict[str, os.stat_result]


def find_root(folder: Path) -> Path:
    """The nearest folder with a repository or a manifest, else `folder` itself. The search stops below home."""
    member = None  # a project that may be part of a larger one
    for candidate in (folder, *folder.parents[:-1]):
        if is_too_wide(candidate):
            break
        if holds_projects(candidate):
            return candidate
        language = None if member else language_of_manifest(candidate)
        if language in ("go", "rust", "dotnet"):
            member = candidate
        if language == "python" and (workspace := uv_workspace_of(candidate)) and not is_too_wide(workspace):
            return workspace
        if (candidate / ".git").exists() or (language and not member):
            return member or candidate
    return member or folder


def is_too_wide(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)


def _machine() -> str:
    """The host's name when it was first asked for. macOS changes that with the network, and a project must stay one."""
    kept = private_file("machine")
    if not (name := os.fsdecode(kept.read_bytes()).strip()):
        kept.write_bytes(os.fsencode(name := socket.gethostname()))
    return name


def project_label(root: Path) -> str:
    return os.fsencode(f"{_machine()}:{root}").decode(errors="replace")


def _rules_at(folder: str, path: Path) -> Rules:
    return [(folder, Patterns(path.read_text("utf-8", "surrogateescape")))] if os.path.isfile(path) else []


@contextmanager
def _entries(folder: str | Path) -> Iterator[dict[str, os.DirEntry[str]]]:
    """The folder stays open, so that a look at an entry does not walk its whole path again."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield {entry.name: entry for entry in os.scandir(descriptor)}
    finally:
        os.close(descriptor)


@dataclass
class Project:
    root: Path
    include: list[str] = field(default_factory=list)
    """Globs from the root that go in even if they are ignored."""
    only_included: bool = False

    def __post_init__(self) -> None:
        self.root = Path(self.root)
        self.folder = OwnFolder(self.root.resolve())
        self._data = data_dir().resolve()
        self._ignored: set[str] = set()
        self._repositories: set[str] = set()

    @property
    def ignored(self) -> set[str]:
        """What listings have passed over by an ignore rule. A folder ends with a slash."""
        by_git = (folder + name for folder in self._repositories for name in repository.ignored(self.root / folder))
        return self._ignored.union(by_git)

    def files(self) -> Listed:
        """Raises as soon as a limit is passed, before anything is read."""
        settings = Settings.load()
        found: Listed = {}
        size = 0
        with self.folder.steady():
            for batch in self._candidates():
                size += sum([facts.st_size for name, facts in batch.items() if name not in found])
                found |= batch
                if size > settings.max_project_mb << 20 or len(found) > settings.max_project_files:
                    name = max(batch, key=lambda each: batch[each].st_size)
                    raise Problem(
                        Code.TOO_LARGE,
                        f"{self.root} is over the limit of {settings.max_project_mb} MB and "
                        f"{settings.max_project_files} files (reached at {name}). Add to .gitignore, choose a smaller "
                        "--root, or raise REFLEXBOX_MAX_PROJECT_MB or REFLEXBOX_MAX_PROJECT_FILES.",
                    )
        return found

    def fingerprints(self) -> Tree:
        with self.folder.steady():
            return self.folder.fingerprints(self.files())

    def stamp(self, listed: Iterable[str]) -> int:
        """It changes with whatever is in the folders of these files. Git is not asked, and no file is read."""
        folders = {name.rpartition("/")[0] for name in listed}
        stamps = set[tuple[object, ...]]()
        for folder in folders.union([""], *map(folders_of, folders)):
            with suppress(OSError), _entries(self.root / folder) as entries:
                stamps.update(
                    (folder, own, stamp_of(each.stat(follow_symlinks=False))) for own, each in entries.items()
                )
        return hash(frozenset(stamps))

    def present(self, names: Iterable[str]) -> list[str]:
        """Those that are files on the disk, listed or not."""
        paths = {name: self.folder.root / check_name(name) for name in names}
        return [name for name, path in paths.items() if is_direct(path) and (path.is_file() or path.is_symlink())]

    def check_writable(self, expected: Expected, listed: Tree) -> None:
        """Not all that lies under the root is the project: not an ignored file, and not our own data folder."""
        own = f"{data_dir().resolve()}/".casefold()
        for name, fingerprint in expected.items():
            ours = f"{self.folder.root / name}/".casefold().startswith(own)
            if ours or (name not in listed and (fingerprint or self.only_included)):
                raise Problem(Code.DENIED, f"{readable(name)} is not part of the project, or is now ignored there.")
        new = {name for name, fingerprint in expected.items() if not fingerprint}
        if hidden := new and new & repository.left_out(self.root):
            why = "is in your repository, outside its sparse checkout. `git sparse-checkout add` brings it in"
            raise Problem(Code.CONFLICT, f"{readable(min(hidden))} {why}.")

    def _candidates(self) -> Iterator[Listed]:
        for pattern in self.include:
            for path in [self.root / pattern] if (self.root / pattern).exists() else self.root.glob(pattern):
                name = path.relative_to(self.root).as_posix()
                if not path.parent.resolve().is_relative_to(self.root):
                    continue  # a link in the project must not lead a pattern out of it
                if path.is_dir() and not path.is_symlink():
                    yield from self._walk(f"{name}/", None)
                else:
                    yield {name: path.lstat()}
        if not self.only_included:
            yield from self._tree("", [])

    def _tree(self, folder: str, above: Rules) -> Iterator[Listed]:
        """Git decides. Where it has no say, or ignores the whole folder, the ignore files in and `above` it do."""
        if not (listed := repository.listing(self.root / folder)):
            yield from self._walk(folder, _rules_at(folder, self.root / folder / EXCLUDE) + above)
            return
        self._repositories.add(folder)
        top = os.path.join(self.folder.root, folder)
        made = tuple(name.removesuffix("pyvenv.cfg") for name in listed if name.endswith("/pyvenv.cfg"))

        @cache
        def is_inside(parent: str) -> bool:
            return is_direct(path := Path(top, parent, "file")) and (
                self._data == self.folder.root or not path.is_relative_to(self._data)
            )

        files = {}
        for name, tracked in listed.items():
            if (tracked or not name.startswith(made)) and is_inside(name.rpartition("/")[0]):
                try:
                    facts = os.lstat(top + name)
                except FileNotFoundError:  # it is deleted, or outside a sparse checkout
                    continue
                if stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
                    files[folder + name] = facts
                elif os.path.exists(f"{top}{name}/.git"):
                    yield from self._tree(f"{folder}{name}/", [])
        yield files

    def _walk(self, folder: str, rules: Rules | None) -> Iterator[Listed]:
        """With no rules, nothing is ignored."""
        path, files, below = os.path.join(self.folder.root, folder), {}, []
        with _entries(path) as entries:
            if folder and ("pyvenv.cfg" in entries or path == f"{self._data}/"):
                return  # a virtual environment works only where it was made; our own folder holds the token
            if rules is not None and ".gitignore" in entries:
                rules = _rules_at(folder, Path(path, ".gitignore")) + rules
            names = "/".join([folder, *entries])
            here = [(above, patterns) for above, patterns in rules or () if patterns.may_match(names)]
            for own, entry in entries.items():
                if own in LEFT_OUT:
                    continue
                name = f"{folder}{own}/" if (is_folder := entry.is_dir(follow_symlinks=False)) else folder + own
                if here and is_ignored(here, name):
                    self._ignored.add(name)
                elif is_folder:
                    below.append(name)
                elif entry.is_file(follow_symlinks=False) or entry.is_symlink():
                    files[name] = entry.stat(follow_symlinks=False)
        yield files
        for name in below:
            is_repository = rules is not None and os.path.exists(f"{self.root}/{name}.git")
            yield from self._tree(name, rules or []) if is_repository else self._walk(name, rules)
