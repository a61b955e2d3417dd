def as_row(order):
    row = {"id": order.id, "total": f"{order.cents / 100:.2f}"}
    row["customer"] = order.customer.name
    return row
