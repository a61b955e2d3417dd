# One service of services.toml, with a data folder that is created already.
if [ "$DEBIAN" ]; then apt_install $DEBIAN; fi
/opt/reflexbox/tools/bin/python /build/conda.py "$PREFIX" $PACKAGES
for client in $CLIENTS; do
    printf '#!/bin/sh\nPATH=%s/bin:$PATH exec %s "$@"\n' "$PREFIX" "$client" >/usr/local/bin/$client
    chmod +x /usr/local/bin/$client
done
install -d -m 700 -o box -g box /build/data /build/run
chmod a+rx /build
setpriv --reuid box --regid box --clear-groups \
    env PATH="$PREFIX/bin:$PATH" PREFIX="$PREFIX" DATA=/build/data RUN=/build/run TMPDIR=/build/run bash -c "$CREATE"
tar -c --sparse -C /build/data . >"$PREFIX/created.tar"
