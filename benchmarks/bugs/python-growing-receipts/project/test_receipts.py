import asyncio

import receipts


def test_a_receipt():
    message = asyncio.run(receipts.send({"id": 7, "email": "c@example.com", "lines": [("Tea", 250)]}))
    assert message["Subject"] == "Your order 7"
    assert "2.50" in message.get_content()
