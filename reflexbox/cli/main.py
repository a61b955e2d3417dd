"""Finds the command that was typed, and turns every failure into one line and an exit code."""

import importlib
import os
import pkgutil
import sys

import click

from reflexbox.cli import commands
from reflexbox.errors import Code, Problem

NEGATIVE, USAGE, UNFINISHED, INTERRUPTED = 1, 2, 3, 130
EXIT_CODES = {
    Code.CONFLICT: NEGATIVE,
    Code.INVALID: USAGE,
    Code.NOT_FOUND: USAGE,
    Code.DENIED: USAGE,
    Code.TOO_LARGE: USAGE,
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command: click.Command = importlib.import_module(f"{commands.__name__}.{cmd_name}").command
        command.name = cmd_name
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[-1:] == ["-h"] and "--" not in args:  # with a value, -h is --host
            args = [*args[:-1], "--help"]
        if args and args[0] not in (*self.list_commands(ctx), "--help", "--version"):
            args = ["run", *args]
        return super().parse_args(ctx, args or ["--help"])

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.format_commands(ctx, formatter)
        run = self.get_command(ctx, "run")
        run.format_options(click.Context(run, parent=ctx), formatter)


@click.group(cls=Commands, subcommand_metavar="[ENTRY] [-- APP ARGUMENTS] | COMMAND ...")
@click.version_option(package_name="reflexbox")
def cli() -> None:
    """Run an app in a sandbox, and let an AI agent explain it and fix it.

    \b
      reflexbox --write --shell app.py
      reflexbox ask "why does it fail?"
    """


def main() -> None:
    try:
        sys.exit(cli.main(prog_name="reflexbox", standalone_mode=False))
    except Problem as problem:
        message, code = problem.message, EXIT_CODES.get(problem.code, UNFINISHED)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(USAGE)
    except click.ClickException as error:
        message, code = f"{error.format_message()} See `reflexbox --help`.", USAGE
    except click.Abort:
        sys.exit(INTERRUPTED)
    except OSError as error:
        message, code = f"{error.strerror or error}: {os.fsdecode(error.filename or '')}".strip(": "), UNFINISHED
    click.echo(f"reflexbox: {message}", err=True)
    sys.exit(code)
