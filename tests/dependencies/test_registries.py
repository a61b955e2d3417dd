"""What a Node installer is given when its registry does not answer."""

import os
import subprocess

import pytest

from reflexbox.plan.installers import ecosystem
from tests.support.machine import free_port, write_files
from tests.support.registry import Registry


@pytest.mark.parametrize(
    ("answers", "files", "limited"),
    [(True, {}, False), (False, {}, True), (False, {".npmrc": "@shop:registry=http://localhost:1"}, False)],
)
def test_its_time_is_limited_only_if_no_registry_can_be_expected_to_answer(tmp_path, answers, files, limited):
    registry, node = Registry(), ecosystem("node")
    url = registry.url if answers else f"http://127.0.0.1:{free_port()}"
    stand_ins = "npm() { echo unlimited; }; timeout() { echo limited; }"
    script = "\n".join([stand_ins, node["before"], node["installers"][-1]["run"]])
    env = {"PATH": os.environ["PATH"], "npm_config_registry": url}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=write_files(tmp_path, files), env=env, text=True)
    registry.close()
    assert printed.split()[-1] == ("limited" if limited else "unlimited")
    assert ("registry does not answer" in printed) == limited
