# The image of the orchestrator and the workers. Sandbox images are built by the orchestrator itself.
ARG BASE_IMAGE=debian:trixie-slim

# Redis from Debian's packages, for machines that reach no image registry.
FROM $BASE_IMAGE AS redis
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/*

FROM $BASE_IMAGE AS server
ENV PATH=/opt/venv/bin:$PATH LANG=C.UTF-8 PYTHONUNBUFFERED=1 \
    VIRTUAL_ENV=/opt/venv UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt
CMD ["reflexbox", "--help"]

# Dependencies first, so that a change of our code keeps them. ca-bundle.pem is optional.
COPY pyproject.toml constraints.txt ca-bundle.pe[m] /src/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && if [ -f /src/ca-bundle.pem ]; then cat /src/ca-bundle.pem >>$SSL_CERT_FILE; fi \
    && useradd --uid 1000 --create-home reflexbox \
    && python3 -m venv /opt/venv \
    && pip install --quiet --no-cache-dir --constraint /src/constraints.txt uv \
    && uv pip install --quiet --constraint /src/constraints.txt --requirement /src/pyproject.toml \
        --extra postgres --extra kubernetes --extra bedrock --extra vertex

COPY . /src/
RUN uv pip install --quiet --no-deps /src
