"""A shop with one bug, and a scripted model that reproduces and fixes it."""

import subprocess
import sys

from tests.support.forges import git
from tests.support.model import call, say

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": """
        CODES = {"TEN": 10}


        def discount(code):
            return CODES[code]


        def price(amount, code):
            return amount - discount(code)
    """,
    "app.py": "from shop.prices import price\n\nprint(price(50, 'ten'))\n",
    "tests/__init__.py": "",
    "tests/test_prices.py": """
        import unittest

        from shop.prices import price


        class Prices(unittest.TestCase):
            def test_a_code(self):
                self.assertEqual(price(50, "TEN"), 40)
    """,
    "reflexbox.toml": 'test = "python3 -m unittest"\n',
    ".gitignore": "__pycache__\n",
}
NEW_TEST = """import unittest

from shop.prices import price


class Case(unittest.TestCase):
    def test_lower_case(self):
        self.assertEqual(price(50, "ten"), 40)
"""
COMMAND = "python3 -m unittest tests.test_case"
WRITE_TEST = call("write_file", path="tests/test_case.py", content=NEW_TEST)
REPRODUCE = [WRITE_TEST + call("submit_reproduction", command=COMMAND, expect="KeyError")]
SUBMIT = call("submit_repair", title="Take codes in any case", cause="The lookup was case-sensitive.")


def edit(old, new, path="shop/prices.py"):
    return call("edit_file", path=path, old_string=old, new_string=new)


MEND = edit("CODES[code]", "CODES[code.upper()]")


def fixer(reproduce=REPRODUCE, *attempts):
    """Runs go in parallel, so it answers each request by its stage, and by the angle that its attempt was given."""

    def script(request):
        angle = 1 * ("bad value" in request.first) + 2 * ("callers expect" in request.first)
        turns = reproduce if "submit_reproduction" in request.tools else (attempts or [[MEND + SUBMIT]])[angle]
        turn = turns[request.step] if request.step < len(turns) else say("Done.")
        return turn(request) if callable(turn) else turn

    return script


def check_branch(project, branch, command=COMMAND):
    """With no Reflexbox: the branch's test passes on it, and fails on its parent's code."""
    git(project, "clone", "--branch", branch, ".", copy := project.with_name(f"{project.name} clone"))
    argv = [sys.executable, "-B", *command.split()[1:]]
    assert subprocess.run(argv, cwd=copy, capture_output=True).returncode == 0
    git(copy, "checkout", "HEAD^", "--", "shop")
    assert b"KeyError" in subprocess.run(argv, cwd=copy, capture_output=True).stderr
