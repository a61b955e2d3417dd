"""A dev container: its image, its variables, and the command that it starts with."""

from reflexbox.plan import shell
from reflexbox.plan.declared import compose, dockerfile
from reflexbox.plan.files import join, parent, string, strings, table
from reflexbox.plan.findings import Declared, Findings, Rank
from reflexbox.plan.model import Fact


def read(found: Findings, folder: str) -> None:
    files = found.files
    if not (name := files.first(folder, ".devcontainer/devcontainer.json", ".devcontainer.json")):
        return
    config = files.jsonc(name)
    beside = [join(parent(name), each) for each in strings(config, "dockerComposeFile")[:5]]
    compose.read_files(found, beside, starts=False)
    dockerfile.note_image(found, string(config, "image"), files.cite(name, '"image"'))
    if recipe := string(config, "build", "dockerfile"):
        inside = Findings(files, versions=found.versions)
        dockerfile.read_stage(inside, join(parent(name), recipe))
        found.packages += [fact for fact in inside.packages if fact.value.endswith("-dev?")]  # the rest are for people
    for feature, options in table(config, "features").items():
        language = feature.rpartition("/")[2].partition(":")[0]
        dockerfile.note_image(found, f"{language}:{string(options, 'version')}", files.cite(name, feature))
    for key, value in list((table(config, "containerEnv") | table(config, "remoteEnv")).items())[:200]:
        if isinstance(value, str):
            found.env.setdefault(key, Fact(value, files.cite(name, f'"{key}"')))

    def commands(*keys: str) -> list[Fact]:
        listed = ((key, each) for key in keys for each in [*table(config, key).values(), config.get(key)][:20])
        return [Fact(line, files.cite(name, key)) for key, each in listed if (line := shell.as_line(each))]

    created = commands("onCreateCommand", "updateContentCommand", "postCreateCommand")
    found.test_installs += created
    for command in commands("postStartCommand", "postAttachCommand"):
        found.starts.append(Declared(Rank.DEVCONTAINER, command.value, command.source, folder, before=created))
