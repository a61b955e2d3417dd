class HeadEnd:
    def __init__(self, district, online):
        self.district = district
        self.online = online
        self.meters = [f"{district}-{number:03d}" for number in range(4)]

    def read(self, request):
        if not self.online:
            raise ConnectionError(f"{self.district} concentrator is unreachable")
        return sum(request[:16]) / 10


def build_request(meter, cycle):
    return f"READ {meter} {cycle}".encode().ljust(2048, b"\0")
