import atexit
import gc
import sys


def main() -> None:
    atexit.register(gc.freeze)  # or collecting the modules at exit takes a sixth of a short command
    if sys.argv[1:] == ["toolkit", "hook"]:  # it runs before each of Claude Code's commands, so it skips click
        from reflexbox.cli.hook import main
    else:
        from reflexbox.cli.main import main
    main()


if __name__ == "__main__":
    main()
