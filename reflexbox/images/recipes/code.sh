# Our own code. Hashes validate the bytecode, because the files' times mean nothing here.
cp -r /build/reflexbox /opt/reflexbox/lib/
/usr/bin/python3 -I -X no_debug_ranges -m compileall -q --invalidation-mode unchecked-hash /opt/reflexbox/lib/reflexbox
/usr/bin/python3 -I -X no_debug_ranges -m reflexbox.sandbox.bundle
