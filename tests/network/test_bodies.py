"""`http_request` writes and reads a body as its headers declare it."""

APP = """
    import gzip, http.server
    class Echo(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = gzip.compress(self.rfile.read(int(self.headers["Content-Length"])) + " café €".encode("cp1252"))
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; charset=" + self.path[1:])
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body)
    http.server.HTTPServer(("127.0.0.1", 8000), Echo).serve_forever()
"""


def test_a_form_is_encoded_and_a_packed_answer_is_read_in_its_charset(start):
    session = start({"app.py": APP}, "--write", "app.py")
    form = {"headers": {"Content-Type": "application/x-www-form-urlencoded"}, "body": {"a": "1 2", "b": [3, True]}}

    def answer(charset):
        return session.call("http_request", method="POST", url=f"/{charset}", **form).data["body"]

    assert answer("windows-1252") == "a=1+2&b=3&b=true café €"
    assert answer("unheard-of") == answer("zlib") == "a=1+2&b=3&b=true caf\ufffd \ufffd"
