"""What an order costs, in cents."""

PRICES = {"mug": 1200, "shirt": 2500, "sticker": 300}
COUPONS = {"WELCOME10": 10, "SPRING25": 25}


def is_valid(coupon: str | None) -> bool:
    """Customers type coupons by hand, so case does not matter."""
    return coupon is not None and coupon.upper() in COUPONS


def total(items: list[str], coupon: str | None) -> int:
    cents = sum(PRICES[item] for item in items)
    if is_valid(coupon):
        cents -= cents * COUPONS[coupon] // 100
    return cents
