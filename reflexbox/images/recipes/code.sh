# Our own code. Hashes validate the bytecode, because the files' times mean nothing here.
cp -r /build/reflexbox /opt/reflexbox/lib/
/usr/bin/python3 -I -m compileall -q --invalidation-mode unchecked-hash /opt/reflexbox/lib/reflexbox
/usr/bin/python3 -I -m reflexbox.sandbox.bundle
