from models import Base, Meter
from sqlalchemy import StaticPool, create_engine, insert, text

SITES = [f"depot-{n}" for n in range(18)] + ["north", "south"]
SAMPLE_READINGS = """
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 599999)
INSERT INTO readings (meter_id, taken_at, watts)
SELECT i % 3000 + 1, 1700000000 + i, 200 + i * 37 % 911 FROM n
"""


def connect():
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(insert(Meter), [{"id": n + 1, "site": SITES[n % len(SITES)]} for n in range(3000)])
        connection.execute(text(SAMPLE_READINGS))
    return engine
