from dataclasses import dataclass

from taxclient import TaxClient


@dataclass
class Invoice:
    customer: str
    country: str
    items: list[tuple[str, int, int]]


INVOICES = {
    1: Invoice("Adler GmbH", "DE", [("Hosting", 12, 900)]),
    2: Invoice("Maison Roux", "FR", [("Support", 3, 4500), ("Domain", 1, 1200)]),
}
taxes = TaxClient("http://127.0.0.1:19101")


def subtotal(invoice):
    return sum(quantity * cents for _, quantity, cents in invoice.items)


def build_statement(invoice):
    net = subtotal(invoice)
    tax = round(net * taxes.rate_for(invoice.country))
    return {"customer": invoice.customer, "net": net, "tax": tax, "gross": net + tax}
