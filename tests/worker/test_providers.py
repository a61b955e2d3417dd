"""Bedrock and Vertex through the SDK's own clients, with made-up credentials, and the scripted model as both clouds."""

import json
import os

import anthropic
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from reflexbox.errors import Problem
from reflexbox.models.runs import ModelAccess
from reflexbox.orchestrator.runs.settings import PRICES, AgentSettings
from reflexbox.worker.model import Model, Reply
from tests.support.agent import Chat
from tests.support.machine import free_port
from tests.support.model import call, say

PROFILE = "arn:aws:bedrock:eu-west-1:123456789012:inference-profile"


@pytest.fixture
def clouds(model, tmp_path, monkeypatch):
    """Variables that name both clouds' credentials outright, and lead every other look-up to a closed loopback port."""
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "client_email": "a@example.invalid", "private_key": pem.decode()}
    (tmp_path / "account.json").write_text(json.dumps(account | {"token_uri": f"{model.url}/token", "project_id": "p"}))
    nowhere = f"127.0.0.1:{free_port()}"
    env = {
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{model.url}/anthropic",
        "ANTHROPIC_BEDROCK_BASE_URL": model.url,
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": model.key,
        "AWS_SECRET_ACCESS_KEY": "made-up",
        "AWS_EC2_METADATA_DISABLED": "true",
        "BOTO_CONFIG": os.devnull,
        "ANTHROPIC_VERTEX_BASE_URL": f"{model.url}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "p",
        "CLOUD_ML_REGION": "global",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json"),
        "GCE_METADATA_HOST": nowhere,
        "GCE_METADATA_IP": nowhere,
        "https_proxy": f"http://{nowhere}",
        "no_proxy": "127.0.0.1",
    }
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "GOOGLE_", "CLOUDSDK_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    for name, value in (env | {"HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    return env


async def ask(provider, name="claude-sonnet-5-6"):
    model, reply = Model(name, ModelAccess(key="", base_url=""), provider), Reply()
    async with model.client:
        await model.stream(reply, lambda _: None, max_tokens=1000, messages=[{"role": "user", "content": "Hello"}])
    return reply


@pytest.mark.parametrize("provider", ["bedrock", "bedrock-runtime"])
def test_a_whole_run_on_bedrock_needs_no_anthropic_key(serve, model, clouds, provider):
    model.play([call("read_file", path="app.py"), say("It prints.")])
    with Chat(serve(**clouds, REFLEXBOX_PROVIDER=provider, ANTHROPIC_API_KEY="").api()) as chat:
        run = chat.ask("What does it do?")
    assert (run["state"], run["answer"], run["turns"]) == ("done", "It prints.", 2)
    assert "hello from the app" in model.requests[1].last


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("provider", "name", "sent"),
    [
        ("bedrock", "anthropic.claude-opus-5-5", "claude-opus-5-5"),
        ("bedrock-runtime", "claude-haiku-4-5", "claude-haiku-4-5-20251001-v1:0"),
        ("bedrock-runtime", f"{PROFILE}/eu.anthropic.claude-opus-5-5", "claude-opus-5-5"),
        ("vertex", "claude-opus-4-5", "claude-opus-4-5@20251101"),
        ("vertex", "claude-sonnet-5-6", "claude-sonnet-5-6"),
        ("vertex", "claude-haiku-4-5", "claude-haiku-4-5@20251001"),
    ],
)
async def test_each_cloud_gets_its_own_name_for_the_model(model, clouds, provider, name, sent):
    model.play([say("Hi.")])
    assert (await ask(provider, name)).text == "Hi."
    assert model.requests[0]["model"] == sent


@pytest.mark.parametrize(
    ("provider", "region", "host"),
    [
        ("vertex", "global", "aiplatform.googleapis.com"),
        ("vertex", "eu", "aiplatform.eu.rep.googleapis.com"),
        ("vertex", "us-east5", "us-east5-aiplatform.googleapis.com"),
        ("bedrock", "eu-west-1", "bedrock-mantle.eu-west-1.api.aws"),
        ("bedrock-runtime", "sa-east-1", "bedrock-runtime.sa-east-1.amazonaws.com"),
    ],
)
def test_each_kind_of_region_has_its_endpoint(clouds, monkeypatch, provider, region, host):
    """The client is only made, and sends nothing."""
    for name in (name for name in clouds if name.endswith("_BASE_URL")):
        monkeypatch.delenv(name)
    monkeypatch.setenv("CLOUD_ML_REGION" if provider == "vertex" else "AWS_REGION", region)
    assert Model("claude-sonnet-5-6", ModelAccess(key="", base_url=""), provider).client.base_url.host == host


@pytest.mark.anyio
async def test_silence_is_borne_for_as_long_as_the_sdk_would_and_then_breaks_the_stream(model, monkeypatch):
    access = ModelAccess(key=model.key, base_url=model.url)
    assert Model("claude-sonnet-5-6", access).client.timeout.read >= anthropic.DEFAULT_TIMEOUT.read
    monkeypatch.setattr("reflexbox.worker.model.SILENCE_SECONDS", 0.5)
    model.play([say("Half a").but(fault="stall")])
    silent, reply = Model("claude-sonnet-5-6", access), Reply()
    async with silent.client:
        await silent.stream(reply, lambda _: None, max_tokens=1000, messages=[{"role": "user", "content": "Hello"}])
    assert (reply.text, reply.stop_reason) == ("Half a", None)
    assert model.hung_up.wait(30)


@pytest.mark.anyio
async def test_a_cloud_that_is_not_set_up_says_what_is_missing(clouds, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent.json"))
    with pytest.raises(Problem, match=r"Vertex AI is not set up: .*absent\.json"):
        await ask("vertex")
    monkeypatch.delenv("CLOUD_ML_REGION")
    with pytest.raises(Problem, match=r"Vertex AI is not set up: .*CLOUD_ML_REGION"):
        await ask("vertex")


@pytest.mark.parametrize(
    "name",
    [
        "anthropic.claude-haiku-4-5",
        "eu.anthropic.claude-haiku-4-5",
        "claude-haiku-4-5@20251001",
        f"{PROFILE}/us.anthropic.claude-haiku-4-5-20251001-v1:0",
    ],
)
def test_a_clouds_name_for_a_model_has_that_models_price(name):
    assert AgentSettings.load().price(name) == PRICES["claude-haiku-4-5"]
    assert AgentSettings.load(price_factor=1.1).price(name).output == pytest.approx(5.5)


def test_a_cheap_model_is_not_charged_as_the_dearest():
    settings = AgentSettings.load()
    assert settings.price("claude-haiku-5-5").output == 2.5
    assert settings.price("claude-opus-4-5-20251101").output == 25
    assert settings.price("claude-opus-5-5").cache_read == 0.2
