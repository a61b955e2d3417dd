# A whole Kubernetes node for tests, from Debian's and conda-forge's packages. It also has a registry and PostgreSQL.
ARG BASE_IMAGE=debian:trixie-slim
FROM $BASE_IMAGE
ARG CONDA_CHANNEL=conda-forge
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates containerd containernetworking-plugins docker-registry etcd-server inotify-tools iproute2 \
        nftables openssl postgresql procps python3-venv runc socat \
    && rm -rf /var/lib/apt/lists/*
COPY conda.py ca-bundle.pe[m] /build/
RUN export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt PIP_CERT=/etc/ssl/certs/ca-certificates.crt \
    && if [ -f /build/ca-bundle.pem ]; then cat /build/ca-bundle.pem >>$SSL_CERT_FILE; fi \
    && python3 -m venv /build/venv \
    && /build/venv/bin/pip install --quiet --no-cache-dir py-rattler==0.30.0 \
    && /build/venv/bin/python /build/conda.py /opt/kubernetes \
        kubernetes-server=1.34 kubernetes-node=1.34 kubernetes-client=1.34 coredns \
    && rm -rf /build /root/.cache
ENV PATH=/usr/sbin:/usr/bin:/opt/kubernetes/bin KUBECONFIG=/etc/kubernetes/admin.conf
