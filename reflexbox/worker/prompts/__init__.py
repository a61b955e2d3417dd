"""What the loop itself says to the model, one file each."""

from importlib.resources import files


def prompt(name: str, /, **values: str) -> str:
    return files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip().format(**values)
