import httpx
from transport import get_json

PLACEHOLDER = "/static/nobody.png"
DEMO = {
    "/teams/platform": ["u1", "u2", "u3"],
    "/teams/design": ["u3", "u4", "u5", "u6"],
    **{f"/avatars/{user}": {"url": f"/media/{user}.png"} for user in ["u1", "u2", "u3", "u5"]},
}


def demo_service(request):
    found = DEMO.get(request.url.path)
    return httpx.Response(200, json=found) if found else httpx.Response(404)


client = httpx.Client(base_url="http://directory.test", transport=httpx.MockTransport(demo_service))


def members(team):
    return get_json(client, f"/teams/{team}")


def avatar(user):
    try:
        return get_json(client, f"/avatars/{user}")["url"]
    except httpx.HTTPError:
        return PLACEHOLDER
