import atexit
import shutil
import tempfile
from pathlib import Path


class Workspace:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="preview-"))
        self.pages = []
        atexit.register(self.close)

    def add(self, page):
        self.pages.append(page)

    def save(self):
        path = self.folder / "pages.raw"
        path.write_bytes(b"".join(self.pages))
        return path

    def close(self):
        shutil.rmtree(self.folder, ignore_errors=True)
