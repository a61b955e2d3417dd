import asyncio
import contextlib
import gc
import logging
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.request import urlopen

visits = 0
settings = {"name": "shop", "apiKey": "sk-abcdef123"}


async def double(number):
    return number * 2


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        global visits
        visits += 1
        time.sleep(0.06 if self.path == "/slow" else 0)
        self.send_response(500 if self.path.startswith("/broken") else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


async def main():
    global running
    running = asyncio.get_running_loop()
    print("ready")
    await asyncio.Event().wait()


def fail():
    raise ValueError("nobody catches this")


logging.basicConfig(level=logging.INFO, format="%(message)s")
server = HTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
base = f"http://127.0.0.1:{server.server_port}"
logging.info("plain %s", "words")
logging.error("bad news")
for url in (f"{base}/slow", f"{base}/broken?token=hunter22", "http://127.0.0.1:2/nobody"):
    with contextlib.suppress(OSError):
        urlopen(url).close()
gc.collect()

reflexive = sys.reflexive
loop = {"big": "1"}
loop["self"] = loop
reflexive.set_state("settings", settings)
reflexive.set_state("loop", loop)
reflexive.set_state("echo", reflexive.get_state("settings")["name"])
reflexive.log("warn", "careful")
reflexive.emit("paid", {"cents": 5})
with reflexive.span("work"):
    pass
with contextlib.suppress(OSError), reflexive.span("doomed"):
    raise OSError("no luck")
failing = threading.Thread(target=fail)
failing.start()
failing.join()
asyncio.run(main())
