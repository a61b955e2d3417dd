"""Settings: flags first, then `REFLEXBOX_*` variables, then `reflexbox.toml` in the data folder.

Each part of the product declares the settings it reads in its own subclass of `Section`.
"""

import os
import tomllib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from reflexbox.errors import Code, Problem

RuntimeName = Literal["docker", "local"]


def data_dir() -> Path:
    shared = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
    return Path(os.environ.get("REFLEXBOX_DATA_DIR") or shared / "reflexbox").expanduser().absolute()


def read_text(path: Path) -> str:
    """A file that a person wrote, whichever editor saved it."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(Code.INVALID, f"{path} is not UTF-8. Save it as UTF-8 and try again.") from None
    except OSError as error:
        raise Problem(Code.INVALID, f"Cannot read {path}: {error.strerror}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise Problem(Code.INVALID, f"{path} is not valid TOML: {error}.") from None


def explain(error: ValidationError) -> str:
    """A validation error on one line."""
    return "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}".removeprefix(": ") for item in error.errors())


class Section(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="REFLEXBOX_", env_ignore_empty=True, extra="ignore", use_attribute_docstrings=True
    )

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Read the settings. A flag that is None was not given."""
        try:
            return cls(**{name: value for name, value in flags.items() if value is not None})
        except ValidationError as error:
            raise Problem(Code.INVALID, f"A setting is wrong: {explain(error)}.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        stored = InitSettingsSource(settings_cls, read_toml(data_dir() / "reflexbox.toml"))
        return init_settings, env_settings, stored


class Settings(Section):
    """Where the server is, for both of its ends."""

    url: str | None = None
    """The server to use. Without it, commands use the local server and start it when needed."""
    token: str | None = None
    """The bearer token for `url`. Set on a server, it is the owner's token."""
    host: str = "127.0.0.1"
    """The address that the server listens on."""
    port: int = Field(3099, ge=0, le=65535)
    """The port that the server listens on; 0 picks a free one."""
    runtime: RuntimeName = "docker"
    """Where sandboxes run. `local` is a plain process on a copy of the project, with no isolation."""
    max_project_mb: int = Field(500, gt=0)
    """The largest project that is copied into a sandbox."""
    max_project_files: int = Field(100_000, gt=0)
    """The most files that are copied into a sandbox."""
