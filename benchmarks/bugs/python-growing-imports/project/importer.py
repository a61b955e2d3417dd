def supplier_rows(supplier):
    for number in range(120):
        yield {
            "code": f"{supplier}-{number}",
            "description": "Zinc plated wood screw, countersunk. " * 14,
            "cents": number % 40 * 15,
        }


def import_rows(rows, logger):
    accepted = 0
    for row in rows:
        if row["cents"] <= 0:
            logger.warning("no price for %s", row["code"])
            continue
        logger.info("accepted %r", row)
        accepted += 1
    return accepted
