from models import Meter, Reading
from sqlalchemy import func, select


def usage(session, meter):
    query = select(func.avg(Reading.watts), func.max(Reading.watts)).where(Reading.meter_id == meter.id)
    mean, peak = session.execute(query).one()
    return {"meter": meter.id, "mean": round(mean), "peak": peak}


def site_overview(session, site):
    meters = session.scalars(select(Meter).where(Meter.site == site)).all()
    return [usage(session, meter) for meter in meters]
