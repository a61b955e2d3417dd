import pytest

from reflexbox.sandbox.guard.verdicts import judge
from reflexbox.toolkit import manifest

CAUGHT = r"""
block jq       grep version package.json
block jq       grep -i -A 2 '"name"' package.json
block jq       grep -e name -e version package.json
block jq       grep -m1 name "my data/Users.JSON"
block jq       egrep -o '[0-9]+' a.json b.json
block jq       /usr/bin/grep --color=never id data.json
block jq       grep -- -x data.json
block jq       grep id < data.json
block jq       grep id data.json > ids.txt
block jq       grep id data.json 2>/dev/null || true
block jq       cat package.json | grep version
block jq       cat package.json | head -n 20 | grep version | wc -l
block jq       cat data.json | grep id > out.txt
block jq       sed -n '/name/p' package.json
block jq       sed -i 's/1.0/2.0/' package.json
block jq       awk -F: '/name/ {print $2}' package.json
block jq       gawk -v key=id -F '"' '$2 == key' data.json
block jq       curl -s http://localhost/users.json?page=2 | grep email
block jq       kubectl get pods -o json | grep phase
block jq       npm ls --json | awk '/version/'
block jq       docker inspect web | grep IPAddress
block jq       cd app && grep main package.json
block jq       VERSION=$(grep version package.json)
block jq       echo "version: $(cat package.json | grep version)"
block jq       if grep -q private package.json; then echo yes; fi
block jq       for n in 1 2; do grep id "$n.json"; done
block jq       sudo env LC_ALL=C timeout 5 grep id data.json
block jq       bash -c 'grep id data.json'
block jq       grep '# raw' data.json
block jq       grep id data.json # rawhide
block yq       sed -i 's/80/8080/' compose.yaml
block yq       sed -i.bak -e 's/a/b/' ci.yml
block yq       sed -i '' 's/a/b/' ci.yml
block tomcli   sed -Ei 's/^version.*/version = "2"/' pyproject.toml
block crudini  sed --in-place 's/a/b/' setup.cfg
block crudini  sed -i 's/^DEBUG=.*/DEBUG=1/' .env
block augtool  sudo sed -i 's/^#Port/Port/' /etc/ssh/sshd_config
block augtool  sed -i 's/80/81/' nginx.conf
block jq       ps aux | awk '{print $2}'; grep id data.json
advise jc      ps aux | awk '{print $2}'
advise jc      df -h | cut -d' ' -f1
advise lsof    netstat -tlnp | grep 8080
advise hxselect grep -o '<title>.*</title>' index.html
advise hxselect curl -s http://localhost/index.html | sed -n '/<h1>/p'
advise datamash awk -F, '{sum += $2} END {print sum}' sales.csv
raw jq         grep id data.json # raw
raw yq         sed -i 's/a/b/' ci.yml #raw: it is a template
"""

NEAR_MISSES = r"""
grep package.json notes.txt
grep -e data.json README.md
grep -f patterns.json app.log
grep -A 2 config.json app.log
grep error app.log
grep json app.py
grep id data.jsonl
grep id data.json.bak
grep id data.json/notes.txt
grep TODO app.py data.json
grep -rn secret --include=*.json .
grep -l id *.json
grep -r id fixtures.json
grep id app.log > found.json
ls | grep .json
ls *.json | grep test
find . -name '*.json' | grep -v node_modules
git diff package.json | grep '^+'
git grep version package.json
jq . data.json | grep id
cat data.json | jq -r '.[].name' | grep Ada
gron data.json | grep id
cat data.json; grep id app.log
cat data.json && echo done | grep done
cat data.json | grep id app.log
cat app.log | grep data.json
tail -n 5 app.log | grep id
curl -s -o page.json http://localhost/health | grep ok
curl -s http://localhost/health | grep ok
pytest --json-report | grep passed
echo "grep id data.json"
echo 'sed -i s/a/b/ ci.yml' > later.sh
git commit -m "stop using grep on package.json"
ls # grep id data.json
python -c 'print("awk 1 data.json")'
sed 's/a/b/' ci.yml
sed -n 1,20p pyproject.toml
sed -e 's/i/j/' -es/-i/x/ setup.cfg
sed -i 's/ci.yml/build.yml/' README.md
sed -i 's/a/b/' app.py
sed 's/a/b/' template.txt > out.json
grep -i port compose.yaml
awk '{print $1}' access.log
awk -f report.json access.log
ps aux | grep python
echo ps | awk '{print $1}'
grep "id data.json
grep id data.json | (
"""


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    for entry in manifest.entries():
        (folder / entry.command).touch(0o755)
    return {"PATH": str(folder)}


@pytest.mark.parametrize(("decision", "tool", "command"), [row.split(maxsplit=2) for row in CAUGHT.strip().split("\n")])
def test_a_habit_is_caught(everything, decision, tool, command):
    verdict = judge(command, {}, everything)
    assert (verdict["decision"], verdict["tool"]) == (decision, tool)


@pytest.mark.parametrize("command", [*NEAR_MISSES.strip().split("\n"), "cat <<END\ngrep id data.json\nEND"])
def test_a_near_miss_passes(everything, command):
    assert judge(command, {}, everything) == {"decision": "allow"}


def test_only_a_trailing_raw_overrides(everything):
    assert judge("ls # raw\ngrep id data.json", {}, everything)["decision"] == "block"
    assert judge("ls\ngrep id data.json # raw\n\n", {}, everything)["decision"] == "raw"


def test_the_command_to_try_names_the_file(everything):
    assert (
        "Try: yq -i '.server.port = 8080' 'my app.yml'"
        in judge("sed -i s/a/b/ my\\ app.yml", {}, everything)["message"]
    )


def test_it_never_blocks_toward_an_absent_tool(tmp_path):
    verdict = judge("grep id data.json", {}, {"PATH": str(tmp_path)})
    assert (verdict["decision"], verdict["on_path"]) == ("allow", False)


def test_the_examples_pass_their_own_guard(everything):
    assert {judge(entry.example, {}, everything)["decision"] for entry in manifest.entries()} == {"allow"}
