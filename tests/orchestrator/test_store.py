import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

import reflexbox.orchestrator.app
import reflexbox.orchestrator.approvals
import reflexbox.orchestrator.changes.tables
import reflexbox.orchestrator.policy.spending  # noqa: F401
from reflexbox.errors import Problem
from reflexbox.orchestrator.store.database import Database, sqlite_url
from reflexbox.orchestrator.store.tables import Table


def test_the_migrations_build_the_declared_tables(tmp_path):
    with Database(sqlite_url(tmp_path)).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Table.metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(tmp_path):
    with Database(sqlite_url(tmp_path)).transaction() as sql:
        sql.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Problem, match="newer Reflexbox"):
        Database(sqlite_url(tmp_path))
