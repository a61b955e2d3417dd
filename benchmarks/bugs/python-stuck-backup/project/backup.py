import json
import tempfile
from pathlib import Path

from archive import store
from shell import start_tool

TABLES = ["countries", "customers", "orders", "coupons"]


def back_up(table, folder):
    with start_tool("dumptool.py", table) as process:
        entry = store(process.stdout, folder / f"{table}.jsonl.gz")
    if process.returncode:
        raise RuntimeError(f"dump of {table} exited with {process.returncode}")
    return entry


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        manifest = {}
        for table in TABLES:
            manifest[table] = back_up(table, folder)
            print(f"{table}: {manifest[table]['rows']} rows", flush=True)
        (folder / "manifest.json").write_text(json.dumps(manifest))
    print("backup complete")


if __name__ == "__main__":
    main()
