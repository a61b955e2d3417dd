import click

from reflexbox.cli import output
from reflexbox.cli.connect import connect_to, session_argument

TYPES = ("all", "stdout", "stderr", "system", "error")


@click.command()
@session_argument
@click.option("-f", "--follow", is_flag=True, help="Keep printing new lines.")
@click.option("-n", "--tail", type=click.IntRange(1, 20_000), help="Only this many of the newest lines.")
@click.option("--type", "log_type", type=click.Choice(TYPES), default="all")
def command(session: str | None, follow: bool, tail: int | None, log_type: str) -> None:
    """Print a session's whole log."""
    client, session = connect_to(session)
    after = 0
    if tail:
        newest = client.get(f"/sessions/{session}/logs", count=tail, type=log_type)
        after = newest["batches"][0]["first"] - 1 if newest["batches"] else newest["cursor"]
    printer, end = output.Printer(split=False, after=after), None
    for page in output.follow(client, session, after, log_type):
        printer.page(page)
        end = page["newest"] if end is None else end
        if page["cursor"] >= end and not follow:
            return
