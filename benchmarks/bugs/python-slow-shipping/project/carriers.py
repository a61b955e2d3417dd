from dataclasses import dataclass

BASE_CENTS = {"dhl": 420, "ups": 455, "gls": 390}


@dataclass(frozen=True)
class Parcel:
    reference: str
    carrier: str
    zone: int
    kilos: float
    express: bool


@dataclass(frozen=True, eq=False)
class Contract:
    carrier: str
    base_cents: int
    multiplier: float


def contract_for(parcel):
    return Contract(parcel.carrier, BASE_CENTS[parcel.carrier], 1.6 if parcel.express else 1.0)
