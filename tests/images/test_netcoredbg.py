"""The .NET recipe's download, with stand-ins for the programs that would reach out or write to /opt."""

import hashlib
import re
import subprocess

import pytest

from reflexbox.images.layers import script

STAND_INS = """
set -efuo pipefail
PREFIX=/nowhere
install_language() { :; }; ln() { :; }; dotnet() { :; }
dpkg() { echo arm64; }
curl() { printf release > netcoredbg.tar.gz; }
tar() { echo unpacked; }
"""


@pytest.mark.parametrize("pinned", [True, False])
def test_only_the_pinned_release_is_unpacked(tmp_path, pinned):
    recipe = script("dotnet").replace("/build/", "./")
    if pinned:
        recipe = re.sub(r"(?<=\[arm64\]=)\w{64}", hashlib.sha256(b"release").hexdigest(), recipe)
    said = subprocess.check_output(["bash", "-c", STAND_INS + recipe], cwd=tmp_path, text=True)
    assert ("unpacked" in said, "wrong checksum" in said) == (pinned, not pinned)
