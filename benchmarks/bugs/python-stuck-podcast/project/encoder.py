import hashlib
import json
import sys


def encode(title, seconds):
    digest = hashlib.sha256()
    for second in range(seconds):
        digest.update(f"{title}:{second}".encode())
        print(f"encoding {title}: {second}/{seconds}s at 128 kbit/s", file=sys.stderr)
    return {"bytes": seconds * 16000, "checksum": digest.hexdigest()}


if __name__ == "__main__":
    print(json.dumps(encode(sys.argv[1], int(sys.argv[2]))))
