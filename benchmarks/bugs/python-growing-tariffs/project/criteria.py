ZONES = {"a": 1, "b": 2, "c": 4}
SERVICES = {"ground": 300, "air": 900}


class Criteria:
    def __init__(self, zone, service):
        if zone not in ZONES or service not in SERVICES:
            raise ValueError(f"no tariff for {zone} by {service}")
        self.zone = zone
        self.service = service

    @classmethod
    def from_query(cls, query):
        return cls(query.get("zone", "a"), query.get("service", "ground"))
