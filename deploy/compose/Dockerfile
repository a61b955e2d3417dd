# PostgreSQL and Caddy from Debian's packages, for machines that reach no image registry.
ARG BASE_IMAGE=reflexbox-debian:trixie
FROM $BASE_IMAGE
ENV PATH=/usr/lib/postgresql/17/bin:$PATH
RUN mkdir -p /etc/postgresql-common && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends caddy postgresql-17 \
    && rm -rf /var/lib/apt/lists/* \
    && install --directory --owner postgres --mode 700 /var/lib/postgresql/data
