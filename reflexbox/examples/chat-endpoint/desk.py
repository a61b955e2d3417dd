"""A help desk whose /ask?q=... is answered by the agent, which looks orders up through the app's own tool."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from reflexbox_sdk import ReflexboxError, make_reflexive, tool

ORDERS = {7: "shipped on Monday", 8: "waiting for payment"}


@tool("order_status", "Where an order stands.", {"order": int})
def order_status(args: dict) -> str:
    return ORDERS.get(args["order"], "There is no such order.")


reflexive = make_reflexive(
    title="Help desk", system_prompt="Answer customers about their orders, in one sentence.", tools=[order_status]
)


class Desk(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        question = parse_qs(urlsplit(self.path).query).get("q")
        if not question:
            return self.answer(200, "Try /ask?q=Where is order 7?")
        try:
            return self.answer(200, reflexive.chat_sync(question[0]))
        except ReflexboxError as error:
            return self.answer(503, str(error))

    def answer(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "0"))), Desk)
print(f"The desk is open on port {server.server_port}")
server.serve_forever()
