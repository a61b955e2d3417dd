install_language
# `NODE_OPTIONS=--experimental-vm-modules jest` would lose the probe, which is the debugger too.
mkdir -p "$PREFIX/libexec"
mv "$PREFIX/bin/node" "$PREFIX/libexec/node"
cat >"$PREFIX/bin/node" <<EOF
#!/bin/bash -p
[[ \$NODE_OPTIONS == *"\$REFLEXBOX_NODE_OPTIONS"* ]] || export NODE_OPTIONS="\$REFLEXBOX_NODE_OPTIONS \$NODE_OPTIONS"
exec -a node "$PREFIX/libexec/node" "\$@"
EOF
chmod +x "$PREFIX/bin/node"
node --version
