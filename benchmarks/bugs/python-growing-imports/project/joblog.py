import io
import logging

FORMAT = logging.Formatter("%(asctime)s %(levelname)s %(message)s")


def job_logger(job_id):
    transcript = io.StringIO()
    handler = logging.StreamHandler(transcript)
    handler.setFormatter(FORMAT)
    logger = logging.getLogger(f"imports.{job_id}")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    return logger, transcript
