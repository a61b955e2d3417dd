import uuid

from flask import Flask
from importer import import_rows, supplier_rows
from joblog import job_logger

app = Flask(__name__)


@app.post("/imports/<int:supplier>")
def start_import(supplier):
    logger, transcript = job_logger(uuid.uuid4().hex)
    accepted = import_rows(supplier_rows(supplier), logger)
    warnings = transcript.getvalue().count("WARNING")
    return {"accepted": accepted, "warnings": warnings}


if __name__ == "__main__":
    app.run(port=5000)
