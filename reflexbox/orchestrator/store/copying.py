"""Copies one database into another at the same revision, whichever engine each is on."""

from sqlalchemy import JSON, Connection, MetaData, func, select

BATCH = 500
LIVE = {"alembic_version", "servers", "spares"}
"""These describe a database or what runs on it now, and not what users stored."""


def copy_rows(source: Connection, target: Connection) -> None:
    """Replaces what the target holds."""
    theirs, ours = MetaData(), MetaData()
    theirs.reflect(source)
    ours.reflect(target)
    tables = [table for table in ours.sorted_tables if table.name not in LIVE]
    for table in reversed(tables):
        target.execute(table.delete())
    for table in tables:
        for column in table.columns:
            if isinstance(column.type, JSON):
                column.type.none_as_null = bool(column.nullable)
        rows = source.execute(theirs.tables[table.name].select().execution_options(yield_per=BATCH))
        for batch in rows.mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
        if target.dialect.name == "postgresql" and (counted := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counted.name)
            target.execute(select(func.setval(sequence, func.max(counted))))
