import configparser


def number(text):
    return int(text)


def load(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    try:
        return {"days": number(parser["report"]["days"])}
    except Exception:
        return {"days": 0}
