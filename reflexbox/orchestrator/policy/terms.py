"""The grants, images, packages, services and hosts that a member may ask for. No I/O happens here."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from reflexbox.errors import Code, Problem
from reflexbox.images.services import Server
from reflexbox.orchestrator.policy.hosts import includes
from reflexbox.orchestrator.policy.settings import PolicySettings


def allows_host(policy: PolicySettings, rule: str) -> bool:
    return any(includes(allowed, rule) for allowed in policy.member_hosts)


def allows_package(policy: PolicySettings, name: str) -> bool:
    return any(fnmatchcase(name.rstrip("?"), pattern) for pattern in policy.member_packages)


def allows_service(policy: PolicySettings, name: str) -> bool:
    return any(fnmatchcase(Server.named(name).kind, pattern) for pattern in policy.member_services)


def check(
    policy: PolicySettings,
    *,
    grants: Iterable[str] = (),
    image: str | None = None,
    packages: Iterable[str] = (),
    services: Iterable[str] = (),
    allow_hosts: Iterable[str] = (),
    reach: Iterable[str] = (),
) -> None:
    if refused := [f"--{grant}" for grant in grants if grant not in policy.member_grants]:
        raise _refusal(", ".join(refused), [f"--{grant}" for grant in policy.member_grants], "GRANTS")
    # An image's build runs as root, on the server's own network.
    if image and not any(fnmatchcase(image, pattern) for pattern in policy.member_images):
        raise _refusal(f"--image {image}", policy.member_images, "IMAGES")
    if refused := [f"--package {name}" for name in packages if not allows_package(policy, name)]:
        raise _refusal(refused[0], policy.member_packages, "PACKAGES")
    if refused := [f"--service {name}" for name in services if not allows_service(policy, name)]:
        raise _refusal(refused[0], policy.member_services, "SERVICES")
    if refused := [f"--allow-host {rule}" for rule in allow_hosts if not allows_host(policy, rule)]:
        raise _refusal(refused[0], policy.member_hosts, "HOSTS")
    if list(reach) and not policy.member_reach:
        raise _refusal("--reach", [], "REACH")


def _refusal(what: str, allowed: Iterable[str], setting: str) -> Problem:
    instead = f" They may use: {listed}." if (listed := ", ".join(allowed)) else ""
    advice = f"An administrator can change REFLEXBOX_MEMBER_{setting}."
    return Problem(Code.DENIED, f"Members of this server may not use {what}.{instead} {advice}")
