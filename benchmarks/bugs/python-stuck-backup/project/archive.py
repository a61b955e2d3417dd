import gzip
import hashlib


def store(lines, path):
    digest = hashlib.sha256()
    rows = 0
    with gzip.open(path, "wb") as out:
        for line in lines:
            digest.update(line)
            out.write(line)
            rows += 1
    return {"file": path.name, "rows": rows, "sha256": digest.hexdigest()}
