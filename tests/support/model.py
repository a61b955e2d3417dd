"""A scripted Messages API that is as strict as the real one. It needs only the standard library.

    with ScriptedModel([call("read_file", path="app.py"), say("Line 3 divides by zero.")]) as model:
        ...  # run the product with model.env, then look at model.requests

A script is a list of turns (or of functions of the request), used up in order, or one function of the
request. In a container: `python model.py --host 0.0.0.0 --port 8080 SCRIPT.json`, where the file holds
`[dataclasses.asdict(turn), ...]`; `GET /requests` then returns what was accepted and rejected.
"""

import argparse
import base64
import hashlib
import itertools
import json
import re
import select
import struct
import threading
import zlib
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

KEY = "scripted-key"
ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}
FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "thinking", "stream"}
FIELDS |= {"cache_control", "metadata", "output_config", "stop_sequences", "service_tier"}
BLOCK_FIELDS = {
    "text": {"text", "citations"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input", "caller"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}


@dataclass
class Turn:
    text: str | None = None
    calls: list = field(default_factory=list)  # (name, arguments) pairs
    thinking: str = ""  # current models always send the block, and often an empty one
    updates: bool = False  # a further signed thinking block before each call
    stop: str | None = None  # by default, tool_use or end_turn
    fault: str | None = None  # before the last block ends: "cut", "drop", "overload" or "stall"
    status: int = 200
    output_tokens: int | None = None

    def __add__(self, other):
        """`say("Looking.") + call("a") + call("b")` is one turn."""
        return replace(self, calls=self.calls + other.calls)

    def but(self, **changes):
        return replace(self, **changes)


def say(text):
    return Turn(text=text)


def call(name, /, **arguments):
    return Turn(calls=[(name, arguments)])


def fail(status):
    return Turn(status=status)


class Rejected(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise Rejected(message, status)


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def text_of(content):
    return "\n".join(block.get("text") or text_of(block.get("content", [])) for block in blocks(content))


def uncached(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


class Request(dict):
    """A request's body, with short ways to ask what a script or a test wants to know."""

    @property
    def system(self):
        return text_of(self.get("system", []))

    @property
    def tools(self):
        return [tool["name"] for tool in self.get("tools", [])]

    @property
    def first(self):
        return text_of(self["messages"][0]["content"])

    @property
    def last(self):
        return text_of(self["messages"][-1]["content"])

    @property
    def results(self):
        """The tool results in the last message."""
        return [block for block in blocks(self["messages"][-1]["content"]) if block["type"] == "tool_result"]

    @property
    def step(self):
        """How many times the model has spoken in this conversation."""
        return sum(message["role"] == "assistant" for message in self["messages"])

    def parts(self):
        """The prompt in the order that it is cached and signed in."""
        yield from (("tools", tool) for tool in self.get("tools", []))
        yield from (("system", block) for block in blocks(self.get("system", [])))
        for message in self["messages"]:
            yield from ((message["role"], block) for block in blocks(message["content"]))

    def prefixes(self):
        """A digest and a token count for the empty prompt, and after each part."""
        digest, tokens = hashlib.sha256(self["model"].encode()), 0
        found = [(digest.hexdigest(), 0)]
        for role, block in self.parts():
            data = json.dumps([role, uncached(block)], sort_keys=True)
            digest.update(data.encode())
            tokens += len(data) // 4
            found.append((digest.hexdigest(), tokens))
        return found

    def breakpoints(self):
        parts = list(self.parts())
        marked = {index for index, (_, block) in enumerate(parts, 1) if "cache_control" in block}
        return sorted(marked | ({len(parts)} if "cache_control" in self else set()))


def sign(prefix, thinking):
    return hashlib.sha256((prefix + thinking).encode()).hexdigest()


def check_options(request):
    require(not request.keys() - FIELDS, f"{sorted(request.keys() - FIELDS)}: Extra inputs are not permitted")
    require(request.get("model", "").startswith("claude-"), f"model: {request.get('model')}", 404)
    require(1 <= request.get("max_tokens", 0) <= 128_000, "max_tokens: must be from 1 to 128000")
    require(request.get("messages"), "messages: at least one message is required")
    require(request.get("stream"), "this server only streams")
    choice = request.get("tool_choice", {"type": "auto"})["type"]
    require(choice in ("auto", "none"), "tool_choice: forced tool use is not supported for this model")
    thinking = request.get("thinking", {"type": "adaptive"})["type"]
    require(thinking == "adaptive", f"thinking.type.{thinking} is not supported for this model")
    require(len(set(request.tools)) == len(request.tools), "tools: Tool names must be unique")
    for tool in request.get("tools", []):
        require(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII), "tools: bad name")
        require(not uncached(tool).keys() - {"name", "description", "input_schema"}, "tools: Extra inputs")
        require(tool["input_schema"].get("type") == "object", "tools: input_schema.type must be object")
        require(not tool["input_schema"].keys() & {"oneOf", "anyOf", "allOf"}, "tools: union at the top level")
    require(len(request.breakpoints()) <= 4, "A maximum of 4 blocks with cache_control may be provided")


def check_history(request, paused):
    require(request["messages"][0]["role"] == "user", "messages: the first message must be the user's")
    waiting, seen = [], set()
    for index, message in enumerate(request["messages"]):
        content = blocks(message["content"])
        require(content, f"messages.{index}: all messages must have non-empty content")
        answers = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        require(set(waiting) <= set(answers), f"messages.{index}: tool_use ids without tool_result blocks")
        require(sorted(waiting) == sorted(answers), f"messages.{index}: unexpected tool_use_id in tool_result")
        first = all(block["type"] == "tool_result" for block in content[: len(answers)])
        require(first, f"messages.{index}: tool_result blocks must come first")
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        require(seen.isdisjoint(waiting), f"messages.{index}: tool_use ids must be unique")
        seen.update(waiting)
        if message["role"] == "assistant" and waiting:
            require(content[0]["type"] == "thinking", f"messages.{index}: a thinking block was dropped")
    prefixes = request.prefixes()
    for (role, block), (prefix, _) in zip(request.parts(), prefixes, strict=False):
        if role == "tools":
            continue
        extra = uncached(block).keys() - {"type"} - BLOCK_FIELDS[block["type"]]
        require(not extra, f"{block['type']}.{sorted(extra)}: Extra inputs are not permitted")
        if block["type"] == "text":
            require(block["text"].strip(), "text content blocks must be non-empty")
        if block["type"] == "tool_result" and block.get("is_error"):
            require(block.get("content"), "tool_result: content cannot be empty if is_error is true")
        if block["type"] == "thinking":
            require("cache_control" not in block, "thinking.cache_control: Extra inputs are not permitted")
            valid = block["signature"] == sign(prefix, block["thinking"])
            require(valid, "Invalid `signature` in `thinking` block: what came before it has changed")
    if request["messages"][-1]["role"] == "assistant":
        signatures = {block.get("signature") for block in blocks(request["messages"][-1]["content"])}
        require(signatures & paused, "This model does not support assistant message prefill")


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, script=(), *, key=KEY, window=1_000_000, host="127.0.0.1", port=0):
        super().__init__((host, port), Handler)
        self.key, self.window, self.workspace = key, window, None
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": self.url}
        self.lock, self.ids = threading.RLock(), itertools.count(1)
        self.cache, self.paused = set(), set()
        self.stalled, self.released, self.hung_up = (threading.Event() for _ in range(3))
        self.play(script)

    def play(self, script):
        """Start on a new script, with a clean record."""
        self.script = script if callable(script) else list(script)
        self.requests, self.rejections = [], []
        for event in (self.stalled, self.released, self.hung_up):
            event.clear()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.shutdown()
        self.server_close()

    def accept(self, request):
        check_options(request)
        check_history(request, self.paused)
        tokens = request.prefixes()[-1][1]
        require(tokens <= self.window, f"prompt is too long: {tokens} tokens > {self.window} maximum")
        with self.lock:
            require(self.script, "the script has no turn left")
            self.requests.append(request)
            turn = self.script if callable(self.script) else self.script.pop(0)
        return turn(request) if callable(turn) else turn

    def input_usage(self, request):
        """A breakpoint writes its prefix, and reads the longest cached one up to 20 blocks back."""
        prefixes, marks = request.prefixes(), request.breakpoints()
        near = [prefixes[index] for mark in marks for index in range(max(mark - 20, 0), mark + 1)]
        with self.lock:
            read = max((tokens for digest, tokens in near if digest in self.cache), default=0)
            self.cache.update(prefixes[mark][0] for mark in marks)
        cached = prefixes[marks[-1]][1] if marks else 0
        return {
            "input_tokens": prefixes[-1][1] - cached,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
        }

    def events(self, request, turn):
        """The turn as stream events, in two lists: before and after the place where a fault strikes."""
        stop = turn.stop or ("tool_use" if turn.calls else "end_turn")
        content, said = [], []

        def think(text):
            """Its signature covers all that is before it, in this reply too."""
            so_far = Request(request, messages=[*request["messages"], {"role": "assistant", "content": said}])
            signature = sign(so_far.prefixes()[-1][0], text)
            if stop == "pause_turn":
                self.paused.add(signature)
            deltas = [*pieces("thinking", "thinking", text), *pieces("signature", "signature", signature, 64)]
            content.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
            said.append({"type": "thinking", "thinking": text, "signature": signature})

        think(turn.thinking)
        if turn.text is not None:
            content.append(({"type": "text", "text": ""}, pieces("text", "text", turn.text)))
            said += [{"type": "text", "text": turn.text}] if turn.text.strip() else []
        for name, arguments in turn.calls:
            if turn.updates:
                think(f"Now {name}.")
            data = json.dumps(arguments)
            data = data[: len(data) * 2 // 3] if stop == "max_tokens" else data
            start = {"type": "tool_use", "id": f"toolu_{next(self.ids)}", "name": name, "input": {}}
            content.append((start, pieces("input_json", "partial_json", data)))
            said.append(start | {"input": arguments})
        message = {"id": f"msg_{next(self.ids)}", "type": "message", "role": "assistant", "content": []}
        message |= {"model": request["model"], "stop_reason": None, "stop_sequence": None}
        message["usage"] = self.input_usage(request) | {"output_tokens": 1}
        events = [{"type": "message_start", "message": message}, {"type": "ping"}]
        for index, (start, deltas) in enumerate(content):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        usage = {"output_tokens": min(turn.output_tokens or 2 * len(events), request["max_tokens"])}
        ending = {
            "type": "message_delta",
            "delta": {"stop_reason": stop, "stop_sequence": None},
            "usage": usage,
        }
        return events[:-1], [events[-1], ending, {"type": "message_stop"}]


def pieces(kind, name, text, size=8):
    return [{"type": f"{kind}_delta", name: text[at : at + size]} for at in range(0, len(text), size)]


def signer(authorization, service):
    found = re.match(rf"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/[\w-]+/{service}/", authorization)
    return found and found[1]


def aws_frame(event):
    """One message of the binary event stream that Bedrock's runtime endpoint sends."""
    named = {b":message-type": b"event", b":event-type": b"chunk"}
    headers = b"".join(bytes([len(key)]) + key + struct.pack(">BH", 7, len(text)) + text for key, text in named.items())
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


def error_body(status, message):
    return {"type": "error", "error": {"type": ERRORS[status], "message": message}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.reply(200, {"requests": self.server.requests, "rejections": self.server.rejections})

    def do_POST(self):
        model = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/token":  # where a Google service account trades its signature for one
            return self.reply(200, {"access_token": model.key, "expires_in": 3600})
        request = Request(json.loads(body))
        try:
            self.admit(request)
            turn = model.accept(request)
        except Rejected as rejection:
            model.rejections.append(str(rejection))
            return self.reply(rejection.status, error_body(rejection.status, str(rejection)))
        if turn.status != 200:
            return self.reply(turn.status, error_body(turn.status, ERRORS[turn.status]))
        try:
            return self.stream(turn.fault, *model.events(request, turn))
        except ConnectionError:
            return model.hung_up.set()

    def admit(self, request):
        """Checks a request as the Claude API, Bedrock or Vertex would, and leaves it in the first one's form."""
        path, given = self.path.partition("?")[0], self.headers.get("Authorization", "")
        key, version = self.headers["x-api-key"] or given.removeprefix("Bearer "), self.headers["anthropic-version"]
        if found := re.fullmatch(r"/v1/projects/.+/publishers/anthropic/models/(.+):streamRawPredict", path):
            require("model" not in request, "model: Extra inputs are not permitted")
            request["model"], version = found[1], request.pop("anthropic_version", None)
        elif path == "/anthropic/v1/messages":
            require(request["model"].startswith("anthropic."), f"model: {request['model']}", 404)
            request["model"], key = request["model"].removeprefix("anthropic."), signer(given, "bedrock-mantle") or key
        elif found := re.fullmatch(r"/model/(.+)/invoke-with-response-stream", path):
            require(not request.keys() & {"model", "stream", "cache_control"}, "Extra inputs are not permitted")
            profile = re.search(r"\b\w+\.anthropic\.(.+)", unquote(found[1]))
            require(profile, "Invocation with on-demand throughput isn't supported: use an inference profile")
            request.update(model=profile[1], stream=True)
            version, key = request.pop("anthropic_version", None), signer(given, "bedrock") or key
        else:
            require(path == "/v1/messages", "Not found", 404)
        require(key == self.server.key, "invalid x-api-key", 401)
        workspace = self.headers["anthropic-workspace-id"]
        require(workspace == self.server.workspace, "this request must include the anthropic-workspace-id header")
        require(version, "anthropic-version: header is required")

    def reply(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(data)

    def stream(self, fault, before, after):
        self.send_response(200)
        self.binary = self.path.startswith("/model/")
        self.send_header("Content-Type", "application/vnd.amazon.eventstream" if self.binary else "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        self.send_events(before)
        if fault == "drop":  # the connection breaks, where "cut" ends the response cleanly but early
            return
        if fault == "stall":
            self.server.stalled.set()
            while not self.server.released.is_set():
                if select.select([self.connection], [], [], 0.05)[0]:
                    raise ConnectionResetError
        self.send_events({"cut": [], "overload": [error_body(529, "Overloaded")]}.get(fault, after))
        self.wfile.write(b"0\r\n\r\n")

    def send_events(self, events):
        for event in events:
            data = (
                aws_frame(event) if self.binary else f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
            )
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--key", default=KEY)
    options = parser.parse_args()
    turns = [Turn(**turn) for turn in json.loads(options.script.read_text(encoding="utf-8"))]
    ScriptedModel(turns, key=options.key, host=options.host, port=options.port).serve_forever()
