"""A small web shop. A few customers visit it by themselves, so there is something to see in the log."""

import json
import logging
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import customers
from pricing import PRICES, total

logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
log = logging.getLogger("shop")


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        if url.path != "/checkout":
            return self.answer(200, {"prices": PRICES, "try": "/checkout?item=mug&coupon=WELCOME10"})
        try:
            cents = total(query.get("item", []), query.get("coupon", [None])[0])
        except Exception:
            log.exception("Checkout failed")
            return self.answer(500, {"error": "Something went wrong"})
        return self.answer(200, {"total": f"{cents / 100:.2f}"})

    def answer(self, status: int, body: dict[str, object]) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        print(self.command, self.path, code)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "0"))), Shop)
    print(f"The shop is open on port {server.server_port}")
    threading.Thread(target=customers.visit, args=(server.server_port,), daemon=True).start()
    server.serve_forever()
