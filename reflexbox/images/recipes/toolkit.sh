# The toolkit base. APT, PIP and CONDA list the packages of toolkit.toml.
home=/opt/reflexbox

apt_install ca-certificates bash git less procps socat python3 python3-psutil python3-venv $APT \
    gcc g++ make pkg-config libc6-dev libffi-dev libpq-dev libssl-dev zlib1g-dev # for packages that come as source

echo "Installing the Python tools"
/usr/bin/python3 -m venv $home/tools
pip="$home/tools/bin/pip install --quiet --no-cache-dir --disable-pip-version-check --root-user-action ignore"
$pip py-rattler==0.30.0 $PIP
# Alone in its folder, so that an app's Python of any version can load it and nothing else of ours.
$pip --target $home/debugpy debugpy==1.8.23
$pip --target $home/lib tree-sitter==0.27.0 tree-sitter-bash==0.25.1 \
    json5==0.17.3 packaging==26.4 python-dotenv==1.2.4 pyyaml==6.0.5 zstandard==0.26.0
$home/tools/bin/python /build/conda.py $home/conda $CONDA

for command in $COMMANDS; do
    for folder in $home/tools/bin $home/conda/bin; do
        if [ -x $folder/$command ]; then ln -sf $folder/$command /usr/local/bin/; fi
    done
    command -v $command >/dev/null || { echo "error: no package provided $command"; exit 1; }
done

echo $home/lib >/usr/lib/python3/dist-packages/reflexbox.pth
# Under this name, an agent's `pkill python` misses the supervisor.
mkdir $home/bin
ln -s /usr/bin/python3 $home/bin/supervisor

useradd --uid 1000 --no-create-home --home-dir /sandbox/home --shell /bin/bash box
install -d -o box -g box /sandbox /own # a new volume takes its owner from the folder that it is mounted on
