"""Python runs this in every process of the app. It sets hooks, loads no file, and gets out of the way."""

import _signal  # type: ignore[import-not-found]
import _thread
import atexit
import os
import posix
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = __file__.rpartition("/")[0]
PACKAGE = type(sys)("_reflexbox")
PACKAGE.__path__ = [FOLDER]
# As they are before gevent or a debugger replaces them.
vars(PACKAGE).update(start_thread=_thread.start_new_thread, thread_id=_thread.get_ident, sleep=time.sleep)
# freezegun would find the clock itself here, as in any module, and put its own in its place.
vars(PACKAGE).update(lock=_thread.allocate_lock, now=lambda clock=time.monotonic: clock())
POOLS = ("multiprocessing.pool", "concurrent.futures.process", "joblib.externals.loky.process_executor")
PR_SET_PTRACER = 0x59616D61
SOCKET = os.environ.get("REFLEXBOX_COMMAND") or os.environ.get("REFLEXBOX_PROBE")
ORDERS = f"{SOCKET}.{os.environ.get('REFLEXBOX_TREE')}"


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
        try:  # noqa: SIM105 (no module is imported for this)
            notice(*args, **options)
        except Exception:  # another version of the library takes other arguments
            pass
        return function(*args, **options)

    # structlog finds who logged by skipping its own modules' frames, so this one must pass for theirs.
    new_function: Any = type(noticed)
    module = {"__name__": function.__module__, "__builtins__": __builtins__}  # without which C code cannot import
    ours = new_function(noticed.__code__, module, name, None, noticed.__closure__)
    if type(function) is type(len):  # a class that keeps a built-in function passes it no `self`
        ours = type(name, (), {"__call__": staticmethod(ours), "__reduce__": lambda self: self.__qualname__})()
    for label in ("__module__", "__name__", "__qualname__", "__doc__"):  # for pickle, `inspect` and `mock`
        setattr(ours, label, getattr(function, label, name))
    ours.__wrapped__ = function
    setattr(owner, name, ours)
    if getattr(owner, f"__{name}__", None) is function:  # libraries set their own hook only in place of the default
        setattr(owner, f"__{name}__", ours)


vars(PACKAGE).update(part=part, precede=precede, is_standby=False)


def quotes_a_traceback(record: "Any") -> bool:
    """As `log.error(traceback.format_exc())` does."""
    return any(type(each) is str and "Traceback (most recent" in each for each in (record.msg, *(record.args or ())))


def hook_logging(logging: "Any") -> None:
    """Frameworks log what they catch. Unlike `handle`, `filter` is off the stack when a handler asks who logged."""
    passes = logging.Filterer.filter
    says_true = sys.version_info < (3, 12)

    def filter(self: "Any", record: "Any") -> object:
        try:
            if record.levelno >= logging.ERROR and (record.exc_info or quotes_a_traceback(record)):
                origin = "task" if record.name == "asyncio" else "logged"
                report((record.exc_info or sys.exc_info())[1], origin, (record.pathname, record.lineno))
        except Exception:  # a record made by hand, or a mock of one
            pass
        return passes(self, record) if self.filters else says_true or record  # no more calls than without us

    logging.Logger.filter = filter


def printed(*args: object, **options: object) -> None:
    """`traceback.print_exc` is how http.server answers a failure, and how a multiprocessing child dies."""
    caller = sys._getframe(2)
    origin = "uncaught" if caller.f_globals.get("__name__") == "multiprocessing.process" else "logged"
    report(sys.exc_info()[1], origin, (caller.f_code.co_filename, caller.f_lineno))


def failed(details: "Any") -> None:
    report(details.exc_value, "uncaught")


def error_in(asked: object) -> object:
    """What a logger was given as `exc_info`."""
    error = asked[1] if isinstance(asked, tuple) and len(asked) == 3 else asked
    return error if isinstance(error, BaseException) else sys.exc_info()[1]


def hook_loguru(module: "Any") -> None:
    log = module.Logger._log
    names = log.__code__.co_varnames[2 : log.__code__.co_argcount]
    if "options" not in names:
        return
    at = names.index("options")  # which differs between its versions

    def _log(logger: object, level: object, *rest: "Any") -> object:
        options = rest[at]
        if options[0] and level in ("ERROR", "CRITICAL"):
            report(error_in(options[0]), "logged", "loguru")
        # It finds who logged by counting frames, and this is one more.
        return log(logger, level, *rest[:at], (options[0], options[1] + 1, *options[2:]), *rest[at + 1 :])

    module.Logger._log = _log


def structlog_logs(logger: object, level: str, event: object, fields: "dict[str, Any]") -> None:
    asked = fields.get("exc_info", level == "exception")  # an older version leaves that to a processor
    if asked and level in ("error", "exception", "critical"):
        report(error_in(asked), "logged", "structlog")


def hook_werkzeug(tools: "Any") -> None:
    """In debug mode, Flask shows a page instead of logging."""
    if hasattr(tools, "DebugTraceback"):
        precede(tools.DebugTraceback, "__init__", lambda _, exc, **options: report(exc, "logged", "werkzeug"))
    else:  # before 2.1
        precede(tools.Traceback, "__init__", lambda _, kind, error, trace: report(error, "logged", "werkzeug"))


def admit_hosts(module: "Any") -> None:
    """The plan names those by which the sandbox is reached. A command, such as a test, keeps the project's list."""
    hosts, allows = os.environ.get("REFLEXBOX_DJANGO_HOSTS"), module.validate_host
    if hosts and "REFLEXBOX_COMMAND" not in os.environ:
        module.validate_host = lambda host, allowed_hosts: allows(host, [*allowed_hosts, *hosts.split(",")])


def drop_proxy(module: "Any") -> None:
    """Tests expect none: a mock of the network would be asked for it, and not for the host that it stands in for."""
    if "REFLEXBOX_OFFLINE" in os.environ:
        for name in ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
            os.environ.pop(name, None)


def prefer_asyncio(config: "Any") -> None:
    """Under the debugger, an `await` at a stop has to turn the app's loop, which uvloop's does not allow."""
    if "REFLEXBOX_DEBUGPY" in os.environ:
        loops = getattr(config, "LOOP_FACTORIES", None) or config.LOOP_SETUPS
        loops["auto"] = loops["asyncio"]


def hook_pytest(runner: "Any") -> None:
    drop_proxy(runner)
    part("tests").hook_pytest(runner, precede)


def hook_unittest(result: "Any") -> None:
    drop_proxy(result)
    part("tests").hook_unittest(result, precede)


def hook_pool(module: "Any") -> None:
    """A process of a pool wraps an error in one of these, for its way to the caller."""
    wrapper = getattr(module, "ExceptionWithTraceback", None) or module._ExceptionWithTraceback
    precede(wrapper, "__init__", lambda _, error, *trace: report(error, "handed"))


HOOKS: "dict[str, Any]" = {
    **dict.fromkeys(POOLS, hook_pool),
    **dict.fromkeys(("httpretty", "vcr", "mocket", "pook"), drop_proxy),
    "logging": hook_logging,
    "traceback": lambda module: precede(module, "print_exc", printed),
    "wsgiref.handlers": lambda module: precede(
        module.BaseHandler, "log_exception", lambda handler, details: report(details[1], "logged", "wsgiref")
    ),
    "asyncio": lambda module: part("crashes"),  # nothing can be imported by the time its last task is collected
    "loguru._logger": hook_loguru,
    "structlog._base": lambda module: precede(module.BoundLoggerBase, "_process_event", structlog_logs),
    "gevent.hub": lambda module: precede(
        module.Hub, "print_exception", lambda hub, context, kind, error, trace: report(error, "uncaught")
    ),
    "django.http.request": admit_hosts,
    "django.http.response": lambda module: part("answers").hook_django(module),
    "starlette.responses": lambda module: part("answers").hook_starlette(module),
    "aiohttp.web_response": lambda module: part("answers").hook_aiohttp(module),
    "litestar.response.base": lambda module: part("answers").hook_litestar(module),
    "falcon.app": lambda module: part("answers").hook_falcon(module),
    "bottle": lambda module: part("answers").hook_bottle(module),
    "flask": lambda module: part("answers").hook_flask(module),
    "uvicorn.config": prefer_asyncio,
    "_pytest.runner": hook_pytest,
    "_pytest.assertion.rewrite": lambda module: precede(module, "_call_reprcompare", part("tests").explaining),
    "unittest.result": hook_unittest,
    "unittest.suite": lambda module: part("tests").hook_suite(module, precede),
    "doctest": lambda module: part("tests").hook_doctest(module, precede),
    "werkzeug.debug.tbtools": hook_werkzeug,
}
INJECTED: "dict[str, Any]" = {}
"""The further hooks of --inject."""
WATCHING: "dict[str, Any]" = {}
"""And those of a diagnosis, while it lasts."""
vars(PACKAGE).update(watching=WATCHING)


def hook(module: "Any") -> None:
    for hooks in (HOOKS, INJECTED, WATCHING):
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
        if name not in HOOKS and name not in INJECTED and name not in WATCHING:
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


def attend(*signalled: object) -> None:
    """A diagnosis leaves its order in a file, and signals the processes that are already running."""
    try:
        if posix.access(ORDERS, 0):  # tests often mock `os.path.exists`
            part("orders").attend(ORDERS)
    except Exception:  # as in `report`
        return


def admit_tracers() -> None:
    """Under Yama only an ancestor may read a process, and py-spy is none. This admits what the supervisor starts."""
    try:
        with open("/proc/sys/kernel/yama/ptrace_scope", "rb") as scope:
            if scope.read(1) == b"1":
                calls: Any = __import__("_ctypes")
                prctl = calls.dlsym(calls.dlopen(None), "prctl")
                calls.call_function(prctl, (PR_SET_PTRACER, int(os.environ["REFLEXBOX_SUPERVISOR"]), 0, 0, 0))
    except (OSError, ImportError, KeyError):
        return


def begin() -> None:
    """In each process, a forked one too."""
    if not PACKAGE.is_standby:
        admit_tracers()
        attend()


def report_last(ours: object) -> None:
    """Typer and Rich put their own hook in place of ours. pytest sets `last_value` too, but to what it has caught."""
    error = getattr(sys, "last_value", None)
    trace = getattr(error, "__traceback__", None)
    if sys.excepthook is not ours and trace and not trace.tb_frame.f_back:
        report(error, "uncaught", "exit")


def install() -> None:
    precede(sys, "excepthook", lambda kind, error, trace: report(error, "uncaught"))
    precede(sys, "unraisablehook", failed)
    threading = sys.modules.get("threading")
    precede(threading or _thread, "excepthook" if threading else "_excepthook", failed)
    atexit.register(report_last, sys.excepthook)
    try:
        _signal.signal(_signal.SIGURG, attend)  # a process that has no handler ignores this one
        is_main = True
    except ValueError:  # a subinterpreter, whose end would abort the process if we had a thread in it
        is_main = False
    if is_main and os.environ.get("REFLEXBOX_INJECT"):
        inject()
    sys.meta_path.insert(0, HookOnImport)
    for name in {*HOOKS, *INJECTED} & sys.modules.keys():
        hook(sys.modules[name])
    if is_main:
        __import__("faulthandler").enable(2)  # which prints the stacks of a native crash
        os.register_at_fork(after_in_child=begin)
        begin()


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
        if sys.version_info >= (3, 8):  # noqa: UP036 (the app may start any Python)
            install()


if __name__ == "sitecustomize":
    step_aside()
