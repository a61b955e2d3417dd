from collections import Counter

import click
import sheets


def totals(rows):
    counted = Counter()
    for row in rows:
        counted[row["sku"].upper()] += int(row["count"] or 0)
    return counted


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--low", default=5, help="Mark articles with fewer than this many.")
def stocktake(paths, low):
    """Add up the counts of each article."""
    rows = [row for path in paths for row in sheets.read(path)]
    for sku, count in sorted(totals(rows).items()):
        mark = " reorder" if count < low else ""
        click.echo(f"{sku} {count}{mark}")


if __name__ == "__main__":
    stocktake()
