import json

import runner
from app import EPISODES


def enclosure(episode):
    process = runner.start("encoder.py", episode["title"], episode["seconds"])
    output = process.stdout.read()
    if process.wait() != 0:
        raise RuntimeError(f"could not encode {episode['title']}")
    return json.loads(output)


def main():
    for episode in EPISODES:
        media = enclosure(episode)
        print(f'<item title="{episode["title"]}" length="{media["bytes"]}"/>')


if __name__ == "__main__":
    main()
