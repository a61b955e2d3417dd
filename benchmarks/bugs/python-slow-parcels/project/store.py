from models import Base, Parcel, Scan
from sqlalchemy import StaticPool, create_engine, insert, select

PLACES = ["sender", "hub", "sorter", "depot", "van"]


def demo(parcels):
    engine = create_engine("sqlite://", poolclass=StaticPool, connect_args={"check_same_thread": False})
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(insert(Parcel), [{"id": n, "van": n % 40, "code": f"P{n:06}"} for n in range(parcels)])
        for minute, place in enumerate(PLACES):
            scans = [{"parcel_id": n, "minute": minute, "place": place} for n in range(parcels)]
            connection.execute(insert(Scan), scans)
    return engine


def manifest(session, van):
    last_seen = select(Scan.place).where(Scan.parcel_id == Parcel.id).order_by(Scan.minute.desc()).limit(1)
    query = select(Parcel.code, last_seen.scalar_subquery()).where(Parcel.van == van).order_by(Parcel.code)
    return session.execute(query).all()
