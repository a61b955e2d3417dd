"""What the lenient installer tries next after an error of uv's."""

from reflexbox.sandbox.dependencies.lenient import Installer


def test_a_pin_whose_build_wants_an_older_setuptools_gets_that_before_another_release(tmp_path):
    class Picky(Installer):
        def _run(self, lines, day=None):
            error = "Failed to build `aged==1` ImportError: cannot import name 'convert_path' from 'setuptools'"
            return "" if self.old_tools or lines != ["aged==1"] else error

    installer = Picky(tmp_path)
    assert installer.add(["aged==1"], needed=True)
    assert (installer.kept, installer.shortfall) == (["aged==1"], {})
