class Client:
    def __init__(self, session, base):
        self.session = session
        self.base = base

    async def page(self, team, cursor=None):
        params = {"team": team, "limit": 50}
        if cursor:
            params["after"] = cursor
        async with self.session.get(f"{self.base}/contacts", params=params) as response:
            response.raise_for_status()
            return await response.json()

    async def contacts(self, team):
        cursor = None
        while True:
            page = await self.page(team, cursor)
            for item in page["items"]:
                yield item
            cursor = page["next"]
            if not cursor:
                return
