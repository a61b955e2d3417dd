GARMENTS = {
    "jacket": {"metres": 2.0, "cloth": "wool", "extras": ["buttons"]},
    "shirt": {"metres": 1.5, "cloth": "cotton", "extras": []},
}
CLOTH = {"wool": 60, "cotton": 20, "linen": 40}
EXTRAS = {"buttons": 10, "lining": 45, "monogram": 15}


def template(name):
    if name not in GARMENTS:
        raise ValueError(f"unknown garment: {name}")
    return dict(GARMENTS[name])
