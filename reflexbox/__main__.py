import sys


def main() -> None:
    if sys.argv[1:] == ["toolkit", "hook"]:  # it runs before each of Claude Code's commands, so it skips click
        from reflexbox.cli.hook import main
    else:
        from reflexbox.cli.main import main
    main()


if __name__ == "__main__":
    main()
