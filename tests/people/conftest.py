import httpx2
import pytest

from tests.support.team import Team, identity_provider


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    with identity_provider() as provider:
        made = Team(tmp_path_factory.mktemp("team"), provider)
        yield made
        made.machine.close()


@pytest.fixture(scope="session")
def http(team):
    with httpx2.Client(base_url=team.url, trust_env=False, timeout=60) as client:
        yield client
