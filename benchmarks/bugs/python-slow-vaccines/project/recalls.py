from models import Dose, Patient
from sqlalchemy import func, select


def register_size(session, practice):
    return session.scalar(select(func.count()).where(Patient.practice == practice))


def due_for_booster(session, practice, cutoff):
    latest = select(func.max(Dose.given_on)).where(Dose.patient_id == Patient.id).scalar_subquery()
    query = select(Patient.name).where(Patient.practice == practice, latest < cutoff).order_by(Patient.name)
    return list(session.scalars(query))
