import pytest

from reflexbox.errors import Code, Problem
from reflexbox.images.catalog import Toolchain
from reflexbox.images.layers import image_layer, toolkit_layer


@pytest.mark.parametrize(
    ("language", "version", "constraint"),
    [
        ("python", None, "3.13.*"),
        ("python", "3.12", "3.12.*"),
        ("python", "3.1", "3.1.*"),
        ("python", "3.12.4\r\n", "3.12.4.*"),
        ("python", "==3.11.*", "3.11.*"),
        ("python", ">=3.10, <3.13", ">=3.10,<3.13"),
        ("python", ">=3.13.2", ">=3.13.2"),
        ("python", "~=3.11.2", ">=3.11.2,3.11.*"),
        ("python", ">=3.9,!=3.13", ">=3.9,!=3.13.*"),
        ("node", "22", "22.*"),
        ("node", "v20.x", "20.*"),
        # A range that holds the default shares its image.
        ("python", ">=3.10", "3.13.*"),
        ("python", "~=3.9", "3.13.*"),
        ("python", "3", "3.13.*"),
        ("python", ">=3.8,!=3.9.1,<4", "3.13.*"),
        ("node", ">=18", "24.*"),
    ],
)
def test_versions_become_constraints(language, version, constraint):
    assert Toolchain(language, version).constraint() == constraint


@pytest.mark.parametrize("version", ["latest", "3.12; true", "3..1", ">=", "3.12,", "$(id)", "9" * 5000])
def test_what_is_no_version_is_refused(version):
    with pytest.raises(Problem, match="is not a version of python") as refusal:
        Toolchain("python", version).constraint()
    assert refusal.value.code is Code.INVALID


def test_an_unknown_language_gets_the_list():
    with pytest.raises(Problem, match="Choose from base, python, node"):
        Toolchain("cobol").constraint()


def test_a_tag_follows_the_version_and_every_layer_below():
    def tag(version, debian="debian:trixie-slim"):
        return image_layer(Toolchain("python", version), toolkit_layer(debian)).tag

    assert tag(None) == tag("3.13") == tag(">=3.11")
    assert len({tag("3.13"), tag("3.12"), tag("3.13", "another:base")}) == 3


def test_our_code_is_only_in_the_last_layer():
    top = image_layer(Toolchain("node"), toolkit_layer("debian:trixie-slim"))
    assert "reflexbox/wire/frames.py" in top.files
    assert not [name for name in top.files if "__pycache__" in name or "orchestrator" in name]
    assert {*top.parent.files, *top.parent.parent.files} == {"recipe.sh", "conda.py"}
