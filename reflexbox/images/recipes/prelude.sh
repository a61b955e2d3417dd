# Runs before every recipe. /build holds the recipe's files and the settings of this one build.
set -efuo pipefail
trap 'rm -rf /build' EXIT
export HOME=/build TMPDIR=/build DEBIAN_FRONTEND=noninteractive
. /build/network.sh

apt_install() {
    local apt=(env -u TMPDIR apt-get -q -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io)
    if [ -n "${SSL_CERT_FILE:-}" ]; then apt+=(-o "Acquire::https::CaInfo=$SSL_CERT_FILE"); fi
    echo "Downloading Debian packages"
    "${apt[@]}" update --error-on=any
    "${apt[@]}" install --yes --no-install-recommends "$@"
    "${apt[@]}" clean
    find /var/lib/apt/lists -type f -delete
}

install_language() {
    /opt/reflexbox/tools/bin/python /build/conda.py /opt/toolchain "$PACKAGE" --extras $EXTRAS "$@"
    export PATH=/opt/toolchain/bin:$PATH
}
