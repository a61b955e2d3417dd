from billing import INVOICES, build_statement, subtotal
from fastapi import APIRouter, HTTPException

router = APIRouter()
RATES = {"DE": 0.19, "FR": 0.20, "IE": 0.23}


def find(invoice_id):
    if invoice_id not in INVOICES:
        raise HTTPException(404, "no such invoice")
    return INVOICES[invoice_id]


@router.get("/tax/{country}")
async def tax(country: str):
    return {"country": country, "rate": RATES.get(country, 0.0)}


@router.get("/invoices/{invoice_id}")
async def summary(invoice_id: int):
    invoice = find(invoice_id)
    return {"customer": invoice.customer, "subtotal": subtotal(invoice)}


@router.get("/invoices/{invoice_id}/statement")
async def statement(invoice_id: int):
    return build_statement(find(invoice_id))
