import asyncio
from email.message import EmailMessage


def render(order):
    rows = (f"<tr><td>{item}</td><td>{cents / 100:.2f}</td></tr>" for item, cents in order["lines"])
    return "<table>\n" + "\n".join(rows) + "\n</table>"


async def deliver(message):
    await asyncio.sleep(0.005)


async def send(order):
    message = EmailMessage()
    message["To"] = order["email"]
    message["Subject"] = f"Your order {order['id']}"
    message.set_content(render(order), subtype="html")
    await deliver(message)
    return message
