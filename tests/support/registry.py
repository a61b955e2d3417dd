"""A package registry on loopback, which speaks enough of pip's and npm's protocols and counts what it serves."""

import gzip
import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reflexbox.images.snapshot import archive


def wheel(name, source, tag, version="1.0"):
    """A package of one module, whose `main` is a command of the same name."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for path, text in files.items():
            packed.writestr(path, text)
    return buffer.getvalue()


class Registry:
    def __init__(self):
        self.requests, self._pages = [], {}
        requests, pages = self.requests, self._pages

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                kind, body = pages.get(self.path, ("text/plain", b""))
                self.send_response(200 if body else 404)
                self.send_header("Content-Type", kind)
                self.send_header(
                    "Cache-Control", "max-age=86400" if self.path.endswith((".whl", ".tgz")) else "no-cache"
                )
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body)

            do_HEAD = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def add_python(self, name, tag="py3-none-any"):
        self._add_file(name, f"{name}-1.0-{tag}.whl", wheel(name, f"def main(): print('{name} works')", tag))

    def add_source(self, name, files):
        packed = archive({f"{name}-1.0/{path}": text.encode() for path, text in files.items()})
        self._add_file(name, f"{name}-1.0.tar.gz", gzip.compress(packed))

    def _add_file(self, name, file_name, data):
        file = f"/files/{file_name}"
        self._pages[file] = "application/octet-stream", data
        self._pages[f"/simple/{name}/"] = "text/html", f'<a href="{file}">{file[7:]}</a>'.encode()

    def add_releases(self, name, days):
        """By version, the day on which each was uploaded."""
        listed = []
        for version, day in days.items():
            file = f"{name}-{version}-py3-none-any.whl"
            self._pages[f"/files/{file}"] = "application/octet-stream", wheel(name, "", "py3-none-any", version)
            listed.append({"filename": file, "url": f"/files/{file}", "hashes": {}, "upload-time": f"{day}T12:00:00Z"})
        self._pages[f"/simple/{name}/"] = "application/vnd.pypi.simple.v1+json", json.dumps({"files": listed}).encode()

    def add_node(self, name):
        package = {"name": name, "version": "1.0.0", "bin": {name: "index.js"}}
        code = f"#!/usr/bin/env node\nconsole.log('{name} works')"
        packed = archive({"package/package.json": json.dumps(package).encode(), "package/index.js": code.encode()})
        packed = gzip.compress(packed)
        file = f"/npm/{name}/-/{name}-1.0.0.tgz"
        package["dist"] = {"tarball": self.url + file, "shasum": hashlib.sha1(packed).hexdigest()}
        listing = {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": package}}
        self._pages[file] = "application/gzip", packed
        self._pages[f"/npm/{name}"] = "application/json", json.dumps(listing).encode()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
