from criteria import SERVICES, ZONES

TABLES = {}


def build_table(criteria):
    base = SERVICES[criteria.service]
    return [base + step * ZONES[criteria.zone] for step in range(3000)]


def table_for(criteria):
    if criteria not in TABLES:
        TABLES[criteria] = build_table(criteria)
    return TABLES[criteria]


def price(criteria, grams):
    return table_for(criteria)[grams // 10]
