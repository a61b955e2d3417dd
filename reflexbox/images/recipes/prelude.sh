# Runs before every recipe. /build holds the recipe's files and the settings of this one build.
set -efuo pipefail
trap 'rm -rf /build' EXIT
export HOME=/build TMPDIR=/build DEBIAN_FRONTEND=noninteractive
. /build/network.sh

# A name that ends with ? is left out if Debian has no such package, or if it conflicts with another.
apt_install() {
    local apt=(env -u TMPDIR apt-get -q -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-unsafe-io)
    local name names=() optional=()
    apt+=(-o APT::Cmd::Pattern-Only=true) # or a name with a dot would be a regular expression
    if [ -n "${SSL_CERT_FILE:-}" ]; then apt+=(-o "Acquire::https::CaInfo=$SSL_CERT_FILE"); fi
    echo "Downloading Debian packages"
    "${apt[@]}" update --error-on=any
    for name; do
        if [[ $name == *'?' ]]; then optional+=("${name%'?'}"); else names+=("$name"); fi
    done
    for name in "${optional[@]}"; do
        if "${apt[@]}" install --simulate --no-install-recommends "${names[@]}" "$name" >/dev/null 2>&1; then
            names+=("$name")
        else
            echo "Leaving out $name: Debian has no such package, or it conflicts with another"
        fi
    done
    "${apt[@]}" install --yes --no-install-recommends "${names[@]}"
    "${apt[@]}" clean
    find /var/lib/apt/lists -type f -delete
}

install_language() {
    /opt/reflexbox/tools/bin/python /build/conda.py "$PREFIX" "$PACKAGE" --extras $EXTRAS "$@"
    export PATH=$PREFIX/bin:$PATH
}
