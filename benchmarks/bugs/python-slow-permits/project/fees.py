from dataclasses import dataclass

from config import setting, zone_of


@dataclass
class Permit:
    number: int
    street: str
    electric: bool


def fee(permit):
    cents = setting("base_cents") + zone_of(permit.street) * setting("zone_cents")
    if permit.electric:
        cents -= cents * setting("electric_percent") // 100
    return cents
