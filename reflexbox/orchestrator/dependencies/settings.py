from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from reflexbox.orchestrator.policy.hosts import AllowList
from reflexbox.orchestrator.settings import Names
from reflexbox.sections import Section
from reflexbox.wire.addresses import Address


def _rule(url: str) -> str:
    """The --allow-host rule for a URL's server."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an http:// or https:// URL")
    return str(Address(parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)))


Url = Annotated[str, AfterValidator(lambda url: _rule(url) and url)]

VARIABLES = {
    "python_index": ("UV_DEFAULT_INDEX", "PIP_INDEX_URL"),
    "npm_registry": ("npm_config_registry", "pnpm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"),
    "go_proxy": ("GOPROXY",),
    "cargo_index": ("CARGO_INDEX",),
    "nuget_source": ("NUGET_SOURCE",),
}


class InstallSettings(Section):
    """Installing dependencies."""

    python_index: Url | None = None
    """A private Python package index, used in place of the public one."""
    npm_registry: Url | None = None
    """A private npm registry."""
    go_proxy: Url | None = None
    """A private Go module proxy."""
    cargo_index: Url | None = None
    """A mirror of Cargo's registry, by the URL of its sparse index."""
    nuget_source: Url | None = None
    """A private NuGet feed."""
    install_hosts: Names = []
    """Internal hosts that installs may reach, beside the indexes above and every public address."""
    install_minutes: float = Field(20, gt=0)
    """The longest that an install may take."""
    install_cache_mb: int = Field(5120, ge=1)
    """Each user's cached installs are dropped past this size, the least recently used first."""

    def environment(self) -> dict[str, str]:
        return {variable: url for name, url in self._indexes().items() for variable in VARIABLES[name]}

    def secrets(self) -> list[str]:
        """The passwords and tokens in the indexes' URLs."""
        return [secret for url in map(urlsplit, self._indexes().values()) if (secret := url.password or url.username)]

    def allow_list(self) -> AllowList:
        return AllowList(["*", *self.install_hosts, *map(_rule, self._indexes().values())])

    def _indexes(self) -> dict[str, str]:
        return {name: url for name in VARIABLES if (url := getattr(self, name))}
