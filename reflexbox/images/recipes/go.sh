install_language

echo "Compiling the standard library"
export GOCACHE=$PREFIX/compiled CGO_ENABLED=1 CC=gcc CXX=g++
mkdir /build/usual
cd /build/usual
echo 'module usual' >go.mod
{
    echo 'package usual'
    printf 'import _ "%s"\n' testing net/http/httptest database/sql encoding/json html/template os/exec
} >usual_test.go
go test >/dev/null 2>&1 # which also vets them
go test -vet=off -gcflags='all=-N -l' >/dev/null 2>&1
# Go needs a cache that it can write to. So a new one is given these entries, with links in place of the large files.
cp -rs "$GOCACHE" /build/seed
(cd "$GOCACHE" && find . -name '*-a' -exec cp --parents --remove-destination -t /build/seed {} +)
tar -cf "$PREFIX/seed.tar" -C /build/seed --exclude trim.txt --exclude README .
rm "$PREFIX/bin/go" # a link
sed "s|PREFIX|$PREFIX|g" >"$PREFIX/bin/go" <<'END'
#!/bin/sh
cache=${GOCACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/go-build}
if [ "$cache" != off ] && [ ! -e "$cache/trim.txt" ]; then
    { mkdir -p "$cache" && tar -xmf PREFIX/seed.tar --skip-old-files -C "$cache" && date +%s >"$cache/trim.txt"; } 2>/dev/null
fi
exec PREFIX/go/bin/go "$@"
END
chmod +x "$PREFIX/bin/go"
go version
