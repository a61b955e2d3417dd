"""One detector for each kind of file in which a project says how it runs."""

from reflexbox.plan.declared import (
    compose,
    devcontainer,
    dockerfile,
    makefile,
    procfile,
    readme,
    tox,
    variables,
    workflows,
)
from reflexbox.plan.findings import Findings

DETECTORS = (variables, compose, devcontainer, procfile, dockerfile, makefile, workflows, tox, readme)
"""In order of precedence."""


def read(found: Findings, folders: list[str]) -> None:
    for detector in DETECTORS:
        for folder in folders:
            detector.read(found, folder)
