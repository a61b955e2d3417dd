install_language
# Tcl comes along for tkinter, and its shell would hide the one that `unbuffer` needs.
find $PREFIX/bin -name 'tclsh*' -delete
# The root is read-only at run time, so what is not compiled now is compiled again on every start.
echo "Compiling the standard library and debugpy"
library=$(python -c 'import os; print(os.path.dirname(os.__file__))')
python -m compileall -qq -j 0 -x '/(tests?|idlelib)/' "$library" /opt/reflexbox/debugpy || true
# `PYTHONPATH=src pytest` would lose the probe and the debugger. This runs before `sitecustomize` is looked for.
cat >"$library/site-packages/reflexbox.pth" <<'EOF'
import os, sys; sys.path[:0] = [each for each in os.environ.get("REFLEXBOX_PYTHONPATH", "").split(":") if each and each not in sys.path and not sys.flags.ignore_environment]
EOF
python --version
