install_language
ln -sf $PREFIX/lib/dotnet/dotnet $PREFIX/bin/dotnet

release=https://github.com/Samsung/netcoredbg/releases/download/3.1.3-1062
architecture=$(dpkg --print-architecture)
declare -A sha256=(
    [amd64]=3814341c028c81ff7eea03ac316ad92e9ad7d705d2a00e3e3df269cdc241c763
    [arm64]=fc9efb691a53932a7fac4b9f67af68ad0c2a4cbe59cb2c1a3c44c64959df2ba4
)
if ! curl --fail --silent --location --connect-timeout 5 --max-time 120 --output /build/netcoredbg.tar.gz \
    "$release/netcoredbg-linux-$architecture.tar.gz"; then
    echo "netcoredbg could not be downloaded: .NET apps will run, but not under the debugger"
elif [ "$(sha256sum </build/netcoredbg.tar.gz)" != "${sha256[$architecture]:-}  -" ]; then
    echo "netcoredbg's download has the wrong checksum: .NET apps will run, but not under the debugger"
else
    tar --extract --no-same-owner --file /build/netcoredbg.tar.gz --directory /opt netcoredbg
fi
dotnet --version
