from pathlib import Path

import yaml

MESSAGES = Path(__file__).with_name("messages.yaml")
DEFAULT = "en"


def catalogue(language):
    with MESSAGES.open(encoding="utf-8") as file:
        return yaml.safe_load(file).get(language, {})


def translate(language, group, key):
    for candidate in (language, DEFAULT):
        text = catalogue(candidate).get(group, {}).get(key)
        if text:
            return text
    return key
