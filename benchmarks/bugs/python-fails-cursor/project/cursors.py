import base64


def encode(number):
    return base64.urlsafe_b64encode(str(number).encode()).decode()


def decode(cursor):
    raw = base64.urlsafe_b64decode(cursor)
    return raw.decode()
