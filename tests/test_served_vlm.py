"""The remote back end against a real `transformers serve`, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from huggingface_hub import snapshot_download

import robomem
from robomem.models import EndpointConfig, ModelConfig
from robomem.models.remote import RemoteVLM
from stage import ROOM, open_memory, show, tour


def whole_picture_copy(folder):
    """The default VLM, told not to cut each picture into 17 tiles."""
    patterns = ["*.json", "*.txt", "*.safetensors"]
    for file in Path(snapshot_download(ModelConfig().vlm, allow_patterns=patterns)).glob("*.*"):
        if file.name == "preprocessor_config.json":
            settings = json.loads(file.read_text()) | {"do_image_splitting": False}
            (folder / file.name).write_text(json.dumps(settings))
        else:
            (folder / file.name).symlink_to(file)
    return str(folder)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The model's name, and the URL."""
    model, log = whole_picture_copy(tmp_path_factory.mktemp("vlm")), tmp_path_factory.mktemp("log")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", model]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    with (
        (log / "server").open("w") as output,
        subprocess.Popen(command, env=offline, stdout=output, stderr=output) as server,
    ):
        try:
            for _ in range(300):
                assert server.poll() is None, (log / "server").read_text()
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(1)
            yield model, f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


@pytest.mark.parametrize(("color", "index"), [((220, 20, 20), 0), ((20, 40, 220), 1)])
def test_it_sees_a_picture_though_the_server_gives_no_probabilities(served, color, index):
    vlm = RemoteVLM(served[0], EndpointConfig(url=served[1], send_images=True, timeout=300))
    picture = np.full((64, 64, 3), color, np.uint8)
    assert vlm.score("What colour is this?", ("Red", "Blue"), [picture]).argmax() == index


def test_a_visual_question_goes_to_it(served, tmp_path):
    endpoint = {"url": served[1], "send_images": True, "timeout": 300}
    with open_memory(
        tmp_path / "m.db", **{"models.vlm": served[0], "models.endpoint": endpoint}
    ) as m:
        answer = show(m, tour(ROOM)).ask("What shape is the book?")
    assert (answer.images, type(answer.value)) == (1, str)


def test_a_model_that_it_does_not_serve_is_an_error(served):
    vlm = RemoteVLM("no/such-model", EndpointConfig(url=served[1], retries=0))
    with pytest.raises(robomem.SetupError, match="answered"):
        vlm.reply("Hello?")
