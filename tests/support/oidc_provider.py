"""oidc-provider-mock, made to insist on PKCE. It prints its port.

It runs in an environment of its own, because it needs an older Authlib than the product does.
"""

import base64
import hashlib

import flask
import oidc_provider_mock
from werkzeug.serving import make_server

app = oidc_provider_mock.app(require_nonce=True)
challenges = set()


@app.before_request
def check_pkce():
    given = flask.request.values
    if given.get("code_challenge_method") == "S256":
        challenges.add(given["code_challenge"])
    proof = base64.urlsafe_b64encode(hashlib.sha256(given.get("code_verifier", "").encode()).digest())
    if flask.request.path == "/oauth2/token" and proof.decode().rstrip("=") not in challenges:
        return {"error": "invalid_grant"}, 400
    return None


server = make_server("127.0.0.1", 0, app, threaded=True)
print(server.server_port, flush=True)
server.serve_forever()
