"""Which services run in the sandbox, and every way in which the project expects to reach each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reflexbox.images.services import Server, catalogue, family, kind_of
from reflexbox.plan import leads, shell
from reflexbox.plan.findings import Findings
from reflexbox.plan.model import Fact, Launch, Lead, Service

SETTINGS = r"(^|/)(settings|config|configs?/\w+|database|db|knexfile|ormconfig|data-source)(/[\w-]+)?\.(py|[cm]?[jt]s|json|toml|ya?ml)$|(^|/)(alembic\.ini|schema\.prisma)$"  # noqa: E501
DJANGO = r"""(?s)\{[^{}]{0,600}?backends\.(postg|mysql)[^{}]{0,1200}"""
BEFORE_DEFAULT = r"""[\w.]+\(\s*['"]\w+['"](?:,\s*(?:default *= *)?|\)\s+or\s+)"""
DJANGO_KEY = rf"""['"](NAME|USER|PASSWORD|HOST|PORT)['"] *: *(?:{BEFORE_DEFAULT})?['"]([^'"\n]*)['"]"""
LITERAL = r"""[a-z0-9+]{4,30}://[^\s'"`]{1,300}"""
TEST_SETUP = r"(^|/)(conftest|tests?/(__init__|settings|config|base|utils))\.py$"
TEST_DATABASE = r"(TEST_(DB|DATABASE)(_NAME)?|(DB|DATABASE)(_NAME)?_TEST(_NAME)?)$"
MAX_FILES, MAX_LEADS = 12, 40
YOUR_OWN = "--reach and -e give the app your own"


@dataclass
class Chooser:
    found: Findings
    launch: Launch
    folder: str
    offered: dict[str, Fact]
    """The variables that the project has for its app."""
    dependencies: dict[str, str] | None
    """Names with their sources. None in a language whose drivers are not known."""

    def choose(self, asked: list[Fact], listed: list[Fact] | None, needed: dict[str, str]) -> list[Service]:
        """`asked` come from flags, and `listed` from reflexbox.toml. `needed` are an app's own dependencies."""
        sightings = [*self.found.services, *self._in_variables(), *self._in_settings()]
        seen = [*filter(self._is_wanted, sightings), *self._by_drivers(needed)] if listed is None else listed
        chosen: dict[str, Fact] = {}
        for fact in [*asked, *([] if self.launch.no_services else seen)]:
            chosen.setdefault(family(Server.named(fact.value).kind), fact)
        services = []
        for group, fact in chosen.items():
            alike = [each for each in sightings if family(Server.named(each.value).kind) == group]
            service = self._merged(fact, alike)
            if why := self._hindrance(service):
                self.found.leave(fact.source, f"{service.value}: {why}")
            else:
                services.append(service)
        return services

    def _hindrance(self, service: Service) -> str | None:
        server = Server.named(service.value)
        if ports := {server.entry["port"], *(lead.port for lead in service.leads)} & {*self.launch.reached}:
            return f"port {min(ports)} leads to your own"
        if self.launch.runnable is not None and server.kind not in self.launch.runnable:
            return f"this sandbox cannot run it. {YOUR_OWN}"
        return None

    def _merged(self, fact: Fact, alike: list[Service]) -> Service:
        """Several containers of one kind become one server, with all their users and databases."""
        server, env = Server.named(fact.value), _values(self.offered)
        signs = [*(self.dependencies or ()), *(name for each in alike for name in Server.named(each.value).extensions)]
        wanted = {
            name
            for name, sign in server.entry.get("extensions", {}).items()
            if any(re.fullmatch(sign, each) for each in signs)
        }
        server = replace(server, extensions=tuple(sorted({*server.extensions, *wanted})))
        found = [lead for each in alike for lead in each.leads]
        for tests in self.found.tests[:5]:
            found += leads.of_variables(_values(tests.env), server.kind)
        found += leads.of_variables(env, server.kind)
        found += self._for_tests(found, server.kind, env) if server.entry["variable"] == "DATABASE_URL" else []
        name, _, version = fact.value.partition("+")[0].partition("@")
        is_variant = name in ("mariadb", "keydb", "dragonfly", "timescaledb")
        same = not is_variant and version.partition(".")[0] in ("", str(server.version))
        return Service(
            str(server),
            fact.source,
            list(dict.fromkeys(found))[:MAX_LEADS],
            next((each.init for each in alike if each.init), []),
            next((each.env for each in alike if each.init), {}),
            "" if same else f"{name} {version}".strip(),
        )

    def _for_tests(self, found: list[Lead], kind: str, env: dict[str, str]) -> list[Lead]:
        """The databases that tests expect a person to have made: by a URL, a variable, or a suffix to the app's."""
        files, first = self.found.files, leads.accounts(found, kind)[0]
        setups = [name for name in files.below(self.folder) if re.search(TEST_SETUP, name)][:MAX_FILES]
        text = "\n".join(map(files.text, [*setups, *self._settings()]))
        named = [value for name, value in env.items() if re.search(TEST_DATABASE, name)]
        named += [f"{first.database}_test"] if re.search(r"""['"}]_test['"?]""", text) else []
        urls = filter(None, map(leads.of_url, re.findall(LITERAL, "\n".join(map(files.text, setups)))[:MAX_LEADS]))
        more = [replace(first, database=name) for name in named]
        more += [url for each, url in urls if url and each == kind]
        return [first, *filter(leads.is_sound, more)] if more else []

    def has_driver(self, service: Fact) -> bool:
        """Without one, the app has another way, such as a file."""
        entry = catalogue()[family(Server.named(service.value).kind)]
        signs = "|".join(entry[key] for key in ("drivers", "brings", "images"))
        return self.dependencies is None or any(re.fullmatch(signs, name) for name in self.dependencies)

    def _is_wanted(self, service: Service) -> bool:
        """What a compose file declares runs, unless a person named one script."""
        in_compose = any(lead.host in self.found.hosts for lead in service.leads)
        if self.has_driver(service) or (in_compose and not self.found.files.is_file(self.launch.entry or ".")):
            return True
        self.found.leave(service.source, f"{service.value}: no driver for it is installed. --service runs it anyway")
        return False

    def _in_variables(self) -> Iterator[Service]:
        for name, value in _values(self.offered).items():
            url = leads.of_url(value)
            if kind := url[0] if url else kind_named(name, value):
                yield Service(kind, self.offered[name].source)

    def _in_settings(self) -> Iterator[Service]:
        """Settings that name a server and no file are of an app that cannot do without one."""
        files = self.found.files
        if not any(kind_of("drivers", name) for name in self.dependencies or ()):
            return
        for name in self._settings():
            text = re.sub(r"(?m)^([ \t]*)(#|//).*", lambda comment: " " * len(comment[0]), files.text(name))
            for literal in list(re.finditer(LITERAL, text))[:MAX_LEADS]:
                if (url := leads.of_url(literal[0])) and url[1]:
                    yield Service(url[0], files.cite_at(name, literal.start()), [url[1]])
            if "backends." in text and (block := re.search(DJANGO, text)):
                kind = "mysql" if block[1] == "mysql" else "postgresql"
                parts = {f"DB_{key}": value for key, value in re.findall(DJANGO_KEY, block[0])}
                named = f"{kind}+postgis" if "gis.db" in block[0] and kind != "mysql" else kind
                yield Service(named, files.cite_at(name, block.start(1)), list(leads.of_variables(parts, kind)))

    def _by_drivers(self, needed: dict[str, str]) -> list[Fact]:
        drivers = {kind: source for name, source in reversed(needed.items()) if (kind := kind_of("drivers", name))}
        texts = [*map(self.found.files.text, self._settings() if drivers else ()), *_values(self.offered).values()]
        sql = [kind for kind in drivers if catalogue()[kind]["variable"] == "DATABASE_URL"]
        optional = sql if sql[1:] or any("sqlite" in text.lower() for text in [*texts, *needed]) else []
        return [Fact(kind, source) for kind, source in drivers.items() if kind not in optional]

    def _settings(self) -> list[str]:
        names = self.found.files.program(self.folder, SETTINGS)
        return [name for name in names if not re.search(r"(?i)prod|staging|deploy|heroku", name)][:MAX_FILES]


def kind_named(name: str, value: str) -> str | None:
    """By a variable such as DB_ENGINE=django.db.backends.mysql."""
    if re.search(r"(^|_)(DB|DATABASE|SQL|ENGINE)($|_)", name) and not re.search("USER|PASS|NAME|HOST", name):
        return kind_of("schemes", value.rpartition(".")[2].removesuffix("_psycopg2"))
    return None


def _values(env: dict[str, Fact]) -> dict[str, str]:
    values = {name: fact.value for name, fact in env.items()}
    return {name: shell.expanded(value, values) if "$" in value else value for name, value in values.items()}
