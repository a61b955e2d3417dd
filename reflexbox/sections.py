"""The settings of the server, the workers and the images. Each part declares its own subclass of `Section`."""

from typing import Any, Self

from pydantic import ValidationError
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from reflexbox.errors import Code, Problem
from reflexbox.settings import stored_settings


def explain(error: ValidationError) -> str:
    """A validation error on one line."""
    return "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}".removeprefix(": ") for item in error.errors())


class Section(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REFLEXBOX_", env_ignore_empty=True, extra="ignore")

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
        stored = InitSettingsSource(settings_cls, stored_settings())
        return init_settings, env_settings, stored
