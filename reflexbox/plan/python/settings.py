"""What a Python app's settings read from the environment, and cannot do without."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from reflexbox.plan.environment import DEVELOPMENT_SECRET, SECRET
from reflexbox.plan.files import MAX_SLOW_CHARACTERS, Files, join, parent, within
from reflexbox.plan.findings import PORT
from reflexbox.plan.model import Fact

SETTINGS = (
    r"(^|/)((settings|configs?|configuration|conf|database|db)(/(__init__|base|common|dev\w*|local|session))?"
    r"|development|(base|dev|local)_settings|settings_(base|dev|local))\.py$"
)
RAISING = r"""(?m)^[^#\n]*?(?:environ\[|\b(?:env(?:\.\w+)?|config)\()\s*['"](\w+)['"]\s*(?:[\])](?! *=[^=])|, *cast=)(?!.*default)"""  # noqa: E501
GIVING_NONE = r"""(?m)^[^#\n]*?(?:getenv|environ\.get)\(\s*['"](\w+)['"]\s*\)(?! *or )"""
TO_BE_CHANGED = r"""(?m)^[^#\n]*?\b(SECRET_KEY)['"\]]*(?: *[=:,] *)['"](?i:change[ _-]?(?:me|this))?['"]"""
USED_AT_ONCE = r"""(?m)^[^#\n]*?(?:\b(?:int|float|create_engine)\(|SQLALCHEMY_DATABASE_URI\W{1,6})(?:os\.)?(?:getenv|environ\.get)\(\s*['"](\w+)['"]\s*\)(?! *(?:or|if) |\.| *\\)"""  # noqa: E501
"""Where None is an error."""
STAND_INS = {SECRET: DEVELOPMENT_SECRET, r"\w*ALLOWED_HOSTS": "*", "(JWT_)?ALGORITHM": "HS256"}
ADDRESS = "app@example.com"
STAND_INS_IF_RAISING = {
    r"\w*(MAIL_FROM|FROM_EMAIL)": ADDRESS,
    r"\w*DEBUG": "True",
    "(SQLALCHEMY_)?(DATABASE|DB)_UR[LI]": "sqlite:///db.sqlite3",
    "PORT": PORT,
    r"\w*TOKEN_EXPIR\w+": "60",
}
BLANKS = {"str": "", "SecretStr": "", "int": "0", "float": "0", "bool": "0", "EmailStr": ADDRESS}
BLANKS |= dict.fromkeys(("AnyUrl", "HttpUrl", "AnyHttpUrl"), "http://localhost")
HOSTS_IF_GIVEN = r"\s*if (?!not )\b.*ALLOWED_HOSTS"
"""The settings then have a list of their own, which their tests may count on."""
AFTER_SCHEME = r"""\w://(?:\{|['"] *\+ *|%s[^%\n]{0,80}% *\(?)[\w.]{1,40}[(\[]\s*['"](\w+)"""
READS_DATABASE_URL = r"dj_database_url\.config\(|\benv\.db(_url)?\("
FEW_HOSTS = r"(?m)^ *ALLOWED_HOSTS\b[^=\n]*= *(?!\[\]| |.*\*)"
DATA_FILE = r"""(?m)^[^#\n]*?['"](?:sqlite:///)?([a-z]\w*)(?:/|['"](?:, *| */ *)['"])[\w.-]+\.(?:log|db|sqlite3?)['"]"""
DEVELOPMENT_MODE = r"""['"]((?:[A-Z]+_)?(?:DEV|DEVELOPMENT)(?:_MODE)?)['"][^=\n]{0,40}== *['"]([Tt]rue|1)['"]"""
SWITCHES_OFF = r"DEBUG *= *\(?(not |False if (?!.*(!=|not | is None)))|(NO|DISABLE)_?DEBUG"
"""Where it is the absence of the variable that turns `DEBUG` on."""
FIELDS = r"(?m)^class \w+\([\w., ]*BaseSettings\b.*\n((?:[ \t].*\n|\n){1,400})"
BARE_FIELD = r"(?m)^    (?!model_config)([A-Za-z]\w*): ([^=\n(\[]+)(\[[^=\n]*\])?$"
EXAMPLE = r"example|sample|template|dist|\.envrc"
MAX_FILES = 8


@dataclass(frozen=True)
class Settings:
    files: Files
    folder: str
    entries: Sequence[str] = ()
    """The files that are read before those that are named like settings."""

    def required(self) -> dict[str, str]:
        """The variables whose absence raises an error, each with its source."""
        reads = (each for pattern in (USED_AT_ONCE, RAISING) for each in self._found(pattern))
        fields = {name: kind.source for name, kind in self._fields().items()}
        return fields | {read[1]: source for read, source in reads}

    def without_default(self) -> set[str]:
        """The variables that give nothing, or an error, if they are not set."""
        names = {*self.required(), *(read[1] for read, _ in self._found(GIVING_NONE))}
        reads_url = replace(self, entries=())._source(READS_DATABASE_URL)
        return names | {"DATABASE_URL"} if reads_url else names

    def after_scheme(self) -> set[str]:
        """The variables before which the settings write a URL's scheme themselves."""
        return {read[1] for read, _ in self._found(AFTER_SCHEME)}

    def stand_ins(self) -> dict[str, Fact]:
        """Values for those variables without a default whose names tell what serves in development."""
        unset = [(read, source) for read, source in self._found(GIVING_NONE) if not re.match(HOSTS_IF_GIVEN, read[0])]
        wanted = [(read[1], source, STAND_INS) for read, source in [*unset, *self._found(TO_BE_CHANGED)]]
        wanted += [(*each, STAND_INS | STAND_INS_IF_RAISING) for each in self.required().items()]
        return {
            name: Fact(value, source)
            for name, source, values in wanted
            for pattern, value in values.items()
            if re.fullmatch(pattern, name)
        }

    def blanks(self) -> dict[str, Fact]:
        """For what is read whenever they are imported, such as a key for mail. Most apps start with it empty."""
        stores = self.files.find(self.folder, "*.env", ".env*", "settings.ini")
        if any(name != ".env" and not re.search(EXAMPLE, name) for name in stores):
            return {}  # the app may load its values from there, and would not replace ours
        fields = self._fields().items()
        found = {name: Fact(BLANKS[kind.value], kind.source) for name, kind in fields if kind.value in BLANKS}
        for read, source in [*self._found(RAISING), *self._found(USED_AT_ONCE)]:
            has_default = re.search(rf"\b{read[1]} *= *\(|setdefault\(\W*{read[1]}\b", read.string)
            line = read.string.count("\n", 0, read.start(1)) + 1
            if not has_default and any(line in lines for lines in _always_run(read.string)):
                found[read[1]] = Fact("0" if re.search(r"\b(int|float|bool)\b|cast=", read[0]) else "", source)
        return found

    def switches(self) -> dict[str, Fact]:
        """What turns on a mode for development, and Django's `DEBUG`, without which its server has no static files."""
        env = {read[1]: Fact(read[2], source) for read, source in self._found(DEVELOPMENT_MODE)}
        for read, source in self._found(r"""(?m)^DEBUG *=.*?[(\[]\s*['"]([A-Z_]+)['"](.*)"""):
            if re.search(SWITCHES_OFF, read[0]):
                continue
            if compared := re.search(r"""== *['"](\w+)['"]""", read[2]):
                env[read[1]] = Fact(compared[1], source)
            elif "DEBUG" in read[1]:
                env[read[1]] = Fact("1" if "int(" in read[0] or "cast=int" in read[0] else "True", source)
        return env

    def static_manifest(self) -> str | None:
        """Where Django is told to look static files up in a list that only `collectstatic` makes."""
        return self._source(r"(?m)^[^#\n]*ManifestStaticFilesStorage")

    def database_cache(self) -> str | None:
        return self._source(r"(?m)^[^#\n]*backends\.db\.DatabaseCache")

    def local_hosts(self) -> dict[str, Fact]:
        """Has the probe admit `localhost` and the previews' names below it, as Django does if no host is listed."""
        source = self._source(FEW_HOSTS)
        return {"REFLEXBOX_DJANGO_HOSTS": Fact(".localhost", source)} if source else {}

    def data_folders(self) -> dict[str, str]:
        """Those in which the settings put a log or an SQLite file, each with its source."""
        return {named[1]: source for named, source in self._found(DATA_FILE)}

    def _fields(self) -> dict[str, Fact]:
        """Of pydantic's settings, those with no default: the variable, and its type."""
        found: dict[str, Fact] = {}
        for body, source in self._found(FIELDS):
            own = re.search(r"""env_prefix *= *['"](\w*)""", body[1])
            if own or "env_prefix" not in body.string:  # else it may inherit one
                prefix = own[1] if own else ""
                for each in re.finditer(BARE_FIELD, body[1]):
                    found[(prefix + each[1]).upper()] = Fact(each[2], source)
        return found

    def _source(self, pattern: str) -> str | None:
        return next((source for _, source in self._found(pattern)), None)

    def _found(self, pattern: str) -> Iterator[tuple[re.Match[str], str]]:
        for name in [*self.entries, *self.files.program(self.folder, SETTINGS)[:MAX_FILES]]:
            for found in re.finditer(pattern, self.files.text(name)):
                yield found, self.files.cite_at(name, found.start())


def development_module(files: Files, manage: str) -> dict[str, Fact]:
    """Django's settings for development, where manage.py names none, or a package of them that is empty itself."""
    folder, text = parent(manage), files.text(manage)
    named = re.search(r"""DJANGO_SETTINGS_MODULE['"],\s*['"]([\w.]+)['"]""", text)
    package = join(folder, f"{named[1].replace('.', '/')}/__init__.py") if named else None
    is_empty = package and files.is_file(package) and not files.text(package).strip()
    if "DJANGO_SETTINGS_MODULE" in text and not is_empty:
        return {}
    own = files.program(folder, r"^[\w/]*settings/(dev|develop|development|local)\.py$")
    return {"DJANGO_SETTINGS_MODULE": Fact(within(folder, own[0])[:-3].replace("/", "."), own[0])} if own else {}


@lru_cache(maxsize=MAX_FILES)
def _always_run(text: str) -> list[range]:
    """The lines of the assignments that stand under no condition and in no function."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(text if len(text) < MAX_SLOW_CHARACTERS else "").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    plain = [each for node in body for each in (node.body if isinstance(node, ast.ClassDef) else [node])]
    return [
        range(node.lineno, (node.end_lineno or 0) + 1)
        for node in plain
        if isinstance(node, ast.Assign | ast.AnnAssign)
        if not any(isinstance(part, ast.IfExp | ast.BoolOp | ast.Lambda) for part in ast.walk(node))
    ]
