"""Runs in the sandbox: a web app with a stream, an echo and a WebSocket, on the port that it is given."""

import base64
import hashlib
import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

released = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/socket":
            return self.echo_one_message()
        if self.path == "/die":
            os._exit(7)
        self.send_response(200)
        self.send_header("Set-Cookie", "a=1")
        self.send_header("Set-Cookie", "b=2")
        self.end_headers()
        if self.path == "/stream":
            self.wfile.write(b"first\n")
            released.wait()
            released.clear()
        elif self.path == "/release":
            released.set()
        seen = {"path": self.path, "headers": {name.lower(): value for name, value in self.headers.items()}}
        self.wfile.write(json.dumps(seen).encode())
        return None

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.end_headers()
        self.wfile.write(body)

    def echo_one_message(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        self.wfile.write(
            b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Protocol: hmr\r\nSec-WebSocket-Accept: " + accept + b"\r\n\r\n"
        )
        kind, size, *mask = self.rfile.read(6)
        text = bytes(byte ^ mask[index % 4] for index, byte in enumerate(self.rfile.read(size & 127)))
        self.wfile.write(bytes([kind, len(text)]) + text + b"\x88\x02" + (4001).to_bytes(2, "big"))
        self.rfile.read(8)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
print("Ready to serve")
server.serve_forever()
