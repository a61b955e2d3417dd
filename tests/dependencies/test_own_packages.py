"""What runs is the project's own code as it is now, even if that is compiled, or published under the same name."""

import pytest

BUILT_BY = '[project]\nname = "{}"\nversion = "0.1"\n[build-system]\nrequires = ["{}"]\nbuild-backend = "{}"\n'
SOURCE = """
    #include <Python.h>
    static PyObject *answer(PyObject *self, PyObject *none) { return PyLong_FromLong(41); }
    static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS}, {0}};
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, "deep", 0, -1, methods};
    PyMODINIT_FUNC PyInit_deep(void) { return PyModule_Create(&module); }
"""
SETUPTOOLS = {
    "pyproject.toml": BUILT_BY.format("deep", "setuptools", "setuptools.build_meta"),
    "setup.py": """
        from setuptools import Extension, setup
        setup(ext_modules=[Extension("deep", ["deep.c"], optional=True)], py_modules=[])
    """,
}
MESON = {
    "pyproject.toml": BUILT_BY.format("deep", "meson-python", "mesonpy"),
    "meson.build": """
        project('deep', 'c')
        import('python').find_installation(pure: false).extension_module('deep', 'deep.c', install: true)
    """,
}
ASK = "python -c 'import deep; print(deep.answer())'"


@pytest.mark.parametrize("build", [SETUPTOOLS, MESON], ids=["setuptools", "meson"])
def test_an_extension_follows_its_source_in_commands_and_proofs(start, build):
    session = start(build | {"deep.c": SOURCE}, "--write", "--shell", ".")
    assert session.sh(ASK, timeout=120_000) == "41\n"
    session.call("edit_file", path="deep.c", old_string="41", new_string="42")
    assert session.sh(ASK, timeout=120_000) == "42\n"
    proof = session.call("prove_fix", command=f"{ASK} | grep 42")
    assert (proof.data["verdict"], proof.data["files"]) == ("PROVEN", ["deep.c"])


def test_an_extension_that_does_not_compile_says_so_until_it_does(start):
    session = start(SETUPTOOLS | {"deep.c": SOURCE}, "--write", "--shell", ".")
    session.call("edit_file", path="deep.c", old_string="41", new_string="unknown")
    for _ in range(2):
        notice, answer, _ = session.call("exec_shell", command=ASK).text.splitlines()
        assert "did not compile, so their last build runs: deep.c:2:" in notice and answer == "41"
    assert session.text("prove_fix", command="grep unknown deep.c").startswith("NOT FIXED: The changes break a step")
    session.call("edit_file", path="deep.c", old_string="unknown", new_string="43")
    assert session.call("exec_shell", command=ASK).text.startswith("[Compiled the extension modules, for deep.c]\n43")
    assert session.call("exec_shell", command=ASK).text.startswith("43")


def test_a_header_that_was_added_is_followed_too(start):
    session = start(SETUPTOOLS | {"deep.c": SOURCE}, "--shell", ".")
    session.sh("""echo 5 > answer.inc; sed -i 's/41/\\n#include "answer.inc"\\n/' deep.c # raw""")
    assert session.sh(f"{ASK}; echo 6 > answer.inc") == "5\n"
    assert session.sh(ASK) == "6\n"


def test_a_python_file_that_cython_compiled_runs_as_it_is_edited(start):
    setup = (
        "import setuptools as s, Cython.Build as b\ns.setup(ext_modules=b.cythonize('deep.py'), py_modules=['deep'])"
    )
    project = {"pyproject.toml": BUILT_BY.format("deep", 'setuptools", "cython', "setuptools.build_meta")}
    session = start(project | {"setup.py": setup, "deep.py": "def answer(): return 41"}, "--write", "--shell", ".")
    assert session.sh("python -c 'import deep; print(deep.__file__)'").endswith(".so\n")
    session.call("edit_file", path="deep.py", old_string="41", new_string="42")
    assert session.sh(ASK) == "42\n"
    assert session.call("prove_fix", command=f"{ASK} | grep 42").data["verdict"] == "PROVEN"


@pytest.mark.parametrize(
    "lists",
    [
        {"requirements.txt": "iniconfig==2.0.0"},
        {"requirements/dev.txt": "iniconfig==2.0.0"},
        {"requirements/dev.txt": "pytest"},
    ],
    ids=["pinned", "pinned for development", "required by a tool"],
)
def test_a_release_does_not_take_the_projects_place(start, lists):
    own = {"pyproject.toml": BUILT_BY.format("iniconfig", "setuptools", "setuptools.build_meta")}
    session = start(own | lists | {"src/iniconfig/__init__.py": "OURS = 1"}, "--shell", ".")
    assert session.sh("python -c 'import iniconfig; print(iniconfig.OURS)'") == "1\n"
