"""How variables lead to a service: as a URL, or as a family such as DB_HOST, DB_USER and DB_NAME."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from string import Template
from urllib.parse import quote, unquote

from reflexbox.images.services import catalogue, family, kind_of
from reflexbox.plan.model import Lead

URL = r"(?:jdbc:)?([a-z0-9]{1,20})(?:\+\w{1,40})?://(?:([^:@/]*)(?::([^/]*))?@)?([^:/?]*)(?::([^/?]*))?(?:/([^?]*))?"
PARTS = {
    "host": "HOST(NAME)?|SERVER",
    "port": "PORT",
    "role": "USER(_?NAME)?",
    "password": "PASS(WORD)?|PWD",
    "database": "NAME|DB(_?NAME)?|DATABASE(_NAME)?|VHOST",
}
NAME = r"[\w.@$/«»-]{0,63}"
"""Of a user or a database that can be made. It needs no quoting."""
HOST = r"(?i)[a-z0-9_-]{0,63}|(127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal)|«\w+»"
"""One that a sandbox can stand in for."""


def of_url(value: str) -> tuple[str, Lead | None] | None:
    """The family of service that a URL names, and its lead unless that is a placeholder or another machine's."""
    if not ("://" in value and (url := re.match(URL, value)) and (kind := kind_of("schemes", url[1]))):
        return None
    role, password, host, port, database = (unquote(part or "") for part in url.groups()[1:])
    return kind, _lead(host=host, port=port, role=role, password=password, database=database)


def of_variables(env: Mapping[str, str], kind: str) -> Iterator[Lead]:
    families: dict[str, dict[str, str]] = {}
    for name, value in env.items():
        if (url := of_url(value)) and url[0] == family(kind) and url[1]:
            yield url[1]
        for part, ending in PARTS.items():
            if found := re.fullmatch(rf"((?:\w+_)??(?:{catalogue()[kind]['prefixes']}))_*(?:{ending})", name):
                families.setdefault(found[1], {})[part] = value
    yield from filter(None, (_lead(**parts) for parts in families.values()))


def of_container(env: Mapping[str, str], kind: str) -> Iterator[Lead]:
    """The accounts that the service's own image makes from these variables."""
    for account in catalogue()[kind]["accounts"]:
        values: list[str] = []
        for names, _, default in (part.partition("=") for part in account):
            values.append(next(filter(None, map(env.get, names.split("|"))), "") or default)
        role, password, database = values
        if lead := _lead(role=role, password=password, database=Template(database).safe_substitute(ROLE=role)):
            yield lead


def accounts(leads: list[Lead], kind: str) -> list[Lead]:
    """Each with its defaults filled in, and once. The last password that is given for a user holds."""
    usual = next(of_container({}, kind))
    named = [lead for lead in leads if lead.role or lead.password or lead.database] or [usual]
    passwords = {lead.role or usual.role: lead.password for lead in named if lead.password}
    pairs = ((lead.role or usual.role, lead.database or named[0].database or usual.database) for lead in named)
    return [Lead("", 0, role, passwords.get(role, ""), database) for role, database in dict.fromkeys(pairs)]


def url(leads: list[Lead], kind: str, scheme: str = "") -> str:
    entry, account = catalogue()[kind], accounts(leads, kind)[0]
    parts = account.role, account.password, account.database
    role, password, database = (part if "«" in part else quote(part, "") for part in parts)
    who = f"{role}:{password}@" if password else f"{role}@" if entry["variable"] == "DATABASE_URL" else ""
    return f"{scheme or entry['scheme']}://{who}127.0.0.1:{entry['port']}/{database}"


def value_for(name: str, leads: list[Lead], kind: str) -> str | None:
    """What a variable of that name must be to lead to the service, if its name tells."""
    entry, account = catalogue()[kind], accounts(leads, kind)[0]
    others = "|BROKER|CACHE" if family(kind) == "redis" else "|BROKER" if kind == "rabbitmq" else ""
    if re.fullmatch(rf"(\w+_)?({entry['prefixes']}{others})_UR[LI]", name) and "TEST" not in name:
        return url(leads, kind)
    values = asdict(account) | {"host": "127.0.0.1", "port": entry["port"]}
    named = (part for part, ending in PARTS.items() if re.fullmatch(rf"(\w+_)?({entry['prefixes']})_*({ending})", name))
    return next((str(values[part]) for part in named), None)


def _lead(host: str = "", port: str = "", role: str = "", password: str = "", database: str = "") -> Lead | None:
    lead = Lead(host, int(port) if re.fullmatch("[0-9]{1,5}", port) else 0, role, password, database)
    return lead if is_sound(lead) and (lead.port or re.fullmatch(r"|«\w+»", port)) else None


def is_sound(lead: Lead) -> bool:
    named = re.fullmatch(HOST, lead.host) and re.fullmatch(NAME, lead.role) and re.fullmatch(NAME, lead.database)
    return bool(named) and lead.port < 2**16 and "\0" not in lead.password
