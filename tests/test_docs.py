import re
from pathlib import Path

from docs.reference.generate import pages

ROOT = Path(__file__).parents[1]


def test_the_reference_matches_the_code():
    stale = [path.name for path, content in pages().items() if path.read_text() != content]
    assert not stale, "run `make reference`"


def test_links_between_pages_lead_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
