import sys
import tomllib

import click
import runner


@click.command()
@click.argument("config", type=click.File("rb"))
def main(config):
    """Run each check, and show the end of the output of those that fail."""
    failed = 0
    for name, command in tomllib.load(config)["checks"].items():
        click.echo(f"{name}: ", nl=False)
        result = runner.run(command)
        if result.code:
            failed += 1
            click.echo(f"failed\n{result.tail()}")
        else:
            click.echo(f"ok in {result.seconds:.1f} s")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
