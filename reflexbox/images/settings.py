"""Settings of image builds."""

import os
from pathlib import Path

from pydantic import Field

from reflexbox.errors import Code, Problem
from reflexbox.sections import Section

DEBIAN = "debian:trixie-slim"


def _system_bundle() -> Path | None:
    return Path(path) if (path := os.environ.get("SSL_CERT_FILE")) else None


class ImageSettings(Section):
    """How images are built."""

    base_image: str = DEBIAN
    """The Debian 13 image under every sandbox image. Set it to use a copy in your own registry."""
    ca_bundle: Path | None = Field(default_factory=_system_bundle)
    """Certificates that builds and installs trust, as behind a company proxy. By default `SSL_CERT_FILE`."""
    debian_mirror: str | None = None
    """The Debian mirror that `images build --bootstrap` uses. By default Debian's own."""
    conda_channel: str = "conda-forge"
    """The channel that languages come from: a name, or the URL of a mirror of conda-forge."""

    def certificates(self) -> bytes | None:
        try:
            return self.ca_bundle.expanduser().read_bytes() if self.ca_bundle else None
        except OSError as error:
            raise Problem(
                Code.INVALID,
                f"Cannot read the CA bundle {self.ca_bundle}: {error.strerror}. "
                "Correct REFLEXBOX_CA_BUNDLE or SSL_CERT_FILE.",
            ) from None
