import json
from urllib.request import ProxyHandler, build_opener


class TaxClient:
    def __init__(self, base_url):
        self.base_url = base_url
        self.opener = build_opener(ProxyHandler({}))

    def rate_for(self, country):
        with self.opener.open(f"{self.base_url}/tax/{country}") as response:
            return json.load(response)["rate"]
