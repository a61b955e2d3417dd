"""Which of the variables in a project's files the app is given."""

import re

from reflexbox.images.services import Server, family, kind_of
from reflexbox.plan import leads, services, shell
from reflexbox.plan.adapting import Adapter
from reflexbox.plan.findings import Findings, known
from reflexbox.plan.model import Fact, Service

NAME = r"[A-Za-z_]\w{0,200}"
THE_SANDBOXS = r"(?i)PATH|HOME|USER|SHELL|TZ|LANG|LC_\w+|LD_\w+|BASH_ENV|\w*_proxy|VIRTUAL_ENV|NODE_OPTIONS|NODE_ENV|REFLEXBOX_(?!DJANGO_HOSTS)\w+|(PYTHON(?!PATH|_VERSION)|PIP_|UV_|POETRY_|PIPENV_|DEBIAN_|NPM_CONFIG_)\w*"  # noqa: E501
SECRET = r"\w*(SECRET_KEY(_BASE)?|(JWT|SESSION|COOKIE|APP|AUTH)_SECRET)|SECRET"
DEVELOPMENT_SECRET = "not-a-secret-and-only-for-development-in-this-sandbox"
PLACEHOLDER = r"(?i)<.*>|\{.*\}|\.\.\.|x{3,}|(your|insert|replace)[-_ ].*"
PRODUCTION = r"(\w+_)?(ENV|ENVIRONMENT|CONFIG|MODE|SETTINGS(_MODULE)?)=([\w.]+\.)?(?i:prod(uction)?(config)?)"
UNSET = r"\$(\{|[A-Z_]{2,}\b)"
MAX_VARIABLES = 200


def usable(found: Findings, adapter: Adapter, env: dict[str, Fact], folder: str) -> dict[str, Fact]:
    """Without those that lead to a service which does not run: an app that is not told of one may use a file."""
    values = {name: fact.value for name, fact in env.items()} | {name: f"«{name}»" for name in found.given}
    absent = [name for name, fact in env.items() if _leads_to(found, name, fact.value) is False]
    families = tuple(name.rpartition("_")[0] + "_" for name in absent if re.search("_(HOST|ENGINE|SERVER)", name))
    kept, withheld = {}, []
    for name, fact in list(env.items())[:MAX_VARIABLES]:
        value: str | None = shell.expanded(fact.value, values) if "$" in fact.value else fact.value
        if not re.fullmatch(NAME, name) or re.fullmatch(THE_SANDBOXS, name) or value is None:
            continue
        if name in absent or name.startswith(families):
            withheld.append(name)
        elif (
            (url := leads.of_url(value))
            and (not url[1] or re.search(UNSET, value))
            and (ours := _running(found, url[0]))
        ):
            kept[name] = Fact(leads.url(ours.leads, url[0], value.partition("://")[0]), fact.source)
        elif re.fullmatch(SECRET, name) and (not value or re.search(UNSET, value)):
            kept[name] = Fact(DEVELOPMENT_SECRET, fact.source)
        elif value and not re.search(UNSET, value) and not re.fullmatch(PLACEHOLDER, value):
            if re.fullmatch(r"/(?!tmp\b)[\w./:-]*", value) and not re.search("URL|PREFIX|ROUTE|ENDPOINT|VHOST", name):
                value = adapter.path(value, folder) or ("." if name == "PYTHONPATH" else None)
            if value and not re.match(r"sqlite[\w+]*:////(?!tmp/)", value):
                kept[name] = Fact(value[: shell.MAX_LINE], fact.source)
    if withheld:
        why = f"the service that they lead to is not running. {services.YOUR_OWN}"
        found.leave(env[withheld[0]].source, f"{', '.join(withheld)}: {why}")
    return kept


def for_development(env: dict[str, Fact]) -> dict[str, Fact]:
    """Without what puts a container in production, where an app wants its domain, HTTPS and real keys."""
    return {name: fact for name, fact in env.items() if not re.fullmatch(PRODUCTION, f"{name}={fact.value}")}


def placeholders(env: dict[str, Fact]) -> dict[str, Fact]:
    """Those that an example leaves for a person to fill in, as a copy of it would have them."""
    return {
        name: Fact("" if "$" in fact.value else fact.value, fact.source)
        for name, fact in env.items()
        if not fact.value or re.fullmatch(rf"(?i:{PLACEHOLDER.removeprefix('(?i)')})|\$\{{\{{ *secrets\..*", fact.value)
        if not re.fullmatch(THE_SANDBOXS, name)
    }


def for_services(found: Findings, env: dict[str, Fact]) -> dict[str, Fact]:
    """Those of the variables that lead to the services that run, or say who signs in there."""
    prefixes = "|".join(Server.named(service.value).entry["prefixes"] for service in found.running)
    return {
        name: fact
        for name, fact in env.items()
        if found.running and (_leads_to(found, name, fact.value) or re.match(rf"(\w+_)?({prefixes})_", name))
    }


def _running(found: Findings, kind: str) -> Service | None:
    return next((each for each in found.running if family(Server.named(each.value).kind) == kind), None)


def _leads_to(found: Findings, name: str, value: str) -> bool | None:
    """Whether the service that a variable leads to runs. None if it leads to none."""
    url = re.match(r"([a-z0-9]{1,20})[\w+]{0,40}://(?:[^/]*@)?([\w.-]*)", value)
    if kind := kind_of("schemes", url[1]) if url else services.kind_named(name, value):
        return bool(_running(found, kind))
    if url and re.fullmatch(known()["services"]["others"], url[1]):
        return False
    host = url[2] if url else value.partition(":")[0] if re.search("HOST(NAME)?$|SERVER$|ADDR", name) else ""
    return any(lead.host == host for each in found.running for lead in each.leads) if host in found.hosts else None
