"""Python runs this in every process of the app. It sets hooks, loads no file, and gets out of the way."""

import _thread
import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = __file__.rpartition("/")[0]
PACKAGE = type(sys)("_reflexbox")
PACKAGE.__path__ = [FOLDER]


def part(name: str) -> "Any":
    """Another file of the probe. They are loaded when needed, under a name that no project has."""
    if not hasattr(PACKAGE, name):
        sys.modules[PACKAGE.__name__] = PACKAGE
        __import__(f"{PACKAGE.__name__}.{name}")
    return getattr(PACKAGE, name)


def report(error: "Any", origin: str, site: object = None) -> None:
    try:
        if isinstance(error, Exception) or hasattr(error, "exceptions"):  # not an exit, Ctrl-C or a cancellation
            part("crashes").report(error, origin, site)
    except Exception:  # whatever goes wrong here, the app must behave as it would have
        return


def precede(owner: object, name: str, notice: "Any") -> None:
    """Have `notice` see each call of a function first."""
    function = getattr(owner, name)

    def noticed(*args: object, **options: object) -> object:
        notice(*args, **options)
        return function(*args, **options)

    setattr(owner, name, noticed)


def hook_logging(logging: "Any") -> None:
    """Frameworks log what they catch. Unlike `handle`, `filter` is off the stack when a handler asks who logged."""
    passes = logging.Filterer.filter

    def filter(logger: "Any", record: "Any") -> object:
        if record.exc_info and record.levelno >= logging.ERROR and isinstance(record.exc_info, tuple):
            origin = "task" if record.name == "asyncio" else "logged"
            report(record.exc_info[1], origin, (record.pathname, record.lineno))
        return passes(logger, record) if logger.filters else record  # no more calls than without us

    logging.Logger.filter = filter


def printed(*args: object, **options: object) -> None:
    """`traceback.print_exc` is how http.server answers a failure, and how a multiprocessing child dies."""
    caller = sys._getframe(2)
    origin = "uncaught" if caller.f_globals.get("__name__") == "multiprocessing.process" else "logged"
    report(sys.exc_info()[1], origin, (caller.f_code.co_filename, caller.f_lineno))


def failed(details: "Any") -> None:
    report(details.exc_value, "uncaught")


HOOKS: "dict[str, Any]" = {
    "logging": hook_logging,
    "traceback": lambda module: precede(module, "print_exc", printed),
    "asyncio": lambda module: part("crashes"),  # nothing can be imported by the time its last task is collected
    # In debug mode, Flask shows a page instead of logging.
    "werkzeug.debug.tbtools": lambda module: precede(
        module.DebugTraceback, "__init__", lambda _, exc, **options: report(exc, "logged", "werkzeug")
    ),
}
INJECTED: "dict[str, Any]" = {}
"""The further hooks of --inject."""


def hook(module: "Any") -> None:
    for hooks in (HOOKS, INJECTED):
        try:
            if module.__name__ in hooks:
                hooks[module.__name__](module)
        except AttributeError:  # the project's own module of that name, or another version
            continue


def inject() -> None:
    try:
        part("inject").install()
        INJECTED.update(part("inject").HOOKS)
    except Exception as error:
        print(f"Reflexbox could not inject its probe: {error!r}", file=sys.stderr)


class HookOnImport:
    @classmethod
    def find_spec(cls, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in HOOKS and name not in INJECTED:
            return None
        finders = [finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(finder, "find_spec")]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and getattr(spec.loader, "name", None) == name:  # a loader of its own, so ours to change
            run = spec.loader.exec_module

            def exec_module(module: object) -> None:
                run(module)
                hook(module)

            spec.loader.exec_module = exec_module
        return spec


def install() -> None:
    precede(sys, "excepthook", lambda kind, error, trace: report(error, "uncaught"))
    precede(sys, "unraisablehook", failed)
    threading = sys.modules.get("threading")
    precede(threading or _thread, "excepthook" if threading else "_excepthook", failed)
    ours = sys.excepthook
    # Typer and Rich put their own hook in place of ours.
    atexit.register(lambda: report(sys.excepthook is not ours and getattr(sys, "last_value", None), "uncaught", "exit"))
    if os.environ.get("REFLEXBOX_INJECT"):
        inject()
    sys.meta_path.insert(0, HookOnImport)
    for name in (HOOKS | INJECTED).keys() & sys.modules.keys():
        hook(sys.modules[name])


def step_aside() -> None:
    """Leave the path as it would have been, and run the `sitecustomize` that this one hides."""
    sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        if sys.version_info >= (3, 10):  # noqa: UP036 (the app may start any Python)
            install()


if __name__ == "sitecustomize":
    step_aside()
