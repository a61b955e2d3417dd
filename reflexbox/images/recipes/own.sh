# The toolkit's own recipe, on an image that is not ours.

# Its user 1000 may be taken, as in Node's and Ubuntu's images.
useradd() { id box >/dev/null 2>&1 || command useradd --non-unique "$@"; }
# Its variables are meant for its own toolchain, which may hide the distribution's.
unset PYTHONHOME PYTHONPATH PIP_USER PIP_TARGET PIP_PREFIX
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
rm -rf /opt/reflexbox
. /build/toolkit.sh
