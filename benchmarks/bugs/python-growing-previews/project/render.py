import zlib
from contextlib import closing

from workspace import Workspace


def rasterise(document, page):
    return bytes([(document + page) % 256]) * 200 * 150


def preview(document):
    with closing(Workspace()) as workspace:
        for page in range(4):
            workspace.add(rasterise(document, page))
        packed = zlib.compress(workspace.save().read_bytes())
    return {"document": document, "bytes": len(packed)}
