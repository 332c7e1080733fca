"""An OpenAI-compatible endpoint: its faults and its plans, against a mock on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import robomem
from robomem.models import EndpointConfig
from robomem.models.remote import RemoteVLM
from stage import ROOM, open_memory, show, tour

PICTURE = np.zeros((8, 8, 3), np.uint8)


def said(content, **more):
    content = json.dumps(content) if isinstance(content, dict) else content
    return 200, {"choices": [{"message": {"content": content}, **more}]}


@pytest.fixture
def server():
    """Gives its `replies` in turn, and keeps the `requests`. None is no reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(body | {"key": self.headers["Authorization"]})
            if (reply := mock.replies.pop(0)) is None:
                ended.wait(5)
                return
            self.send_response(reply[0])
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    ended = threading.Event()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.url = [], f"http://127.0.0.1:{mock.server_port}/v1"
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield mock
        ended.set()
        mock.shutdown()


def remote(server, *replies, **settings):
    server.replies = list(replies)
    return RemoteVLM("model", EndpointConfig(url=server.url, **settings))


def test_probabilities_are_used_when_the_server_gives_them(server):
    tops = [{"token": " no", "logprob": -0.4}, {"token": "Yes", "logprob": -1.1}]
    logprobs = {"content": [tops[0] | {"top_logprobs": tops}]}
    vlm = remote(server, said("No", logprobs=logprobs), said("Yes, it is."), said("Yes and no."))
    assert vlm.score("?", ("Yes", "No")).tolist() == [-1.1, -0.4]
    assert np.exp(vlm.score("?", ("Yes", "No"))) == pytest.approx([0.9, 0.1])
    assert np.exp(vlm.score("?", ("Yes", "No"))) == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("refusal", [said(None), said("Yes", finish_reason="content_filter")])
def test_a_refusal_is_no_answer(server, refusal):
    vlm = remote(server, refusal, refusal)
    assert (vlm.reply("?"), np.ptp(vlm.score("?", ("Yes", "No")))) == ("", 0)


def test_a_refused_field_is_not_sent_again(server):
    vlm = remote(server, (400, "no logprobs"), said("Yes"), said("No"))
    assert [vlm.score("?", ("Yes", "No")).argmax() for _ in range(2)] == [0, 1]
    assert ["logprobs" in request for request in server.requests] == [True, False, False]


def test_busy_and_broken_servers_are_tried_again(server):
    assert remote(server, (429, ""), (503, ""), said("red")).reply("?") == "red"


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([(500, "oops")] * 2, "answered 500"),
        ([None] * 2, "did not answer: ReadTimeout"),
        ([(200, {"choices": []})], "no chat completion"),
        ([(401, "bad key sesame")], "ROBOMEM_API_KEY"),
    ],
)
def test_a_lasting_fault_is_told_without_the_key(server, monkeypatch, replies, cause):
    monkeypatch.setenv("ROBOMEM_API_KEY", "sesame")
    with pytest.raises(robomem.SetupError, match=cause) as raised:
        remote(server, *replies, retries=1, timeout=0.5 if None in replies else 30).reply("?")
    assert "sesame" not in str(raised.value)
    assert server.requests[0]["key"] == "Bearer sesame"


def test_pictures_are_sent_only_with_leave(server):
    with pytest.raises(robomem.InputError, match="send_images"):
        remote(server).reply("?", [PICTURE])
    assert server.requests == []
    remote(server, said("black"), send_images=True).reply("?", [PICTURE])
    assert "data:image/jpeg;base64," in json.dumps(server.requests)


@pytest.fixture
def planned(server, tmp_path):
    settings = {"models.endpoint.url": server.url, "models.endpoint.plans": True}
    with open_memory(tmp_path / "m.db", **settings) as memory:
        show(memory, tour(ROOM))

        def ask(*replies):
            server.replies = [said(reply) for reply in replies]
            return robomem.Agent(memory).ask("What could I drink from?")

        yield ask


ON_THE_DESK = {"words": "thing", "relation": "on", "anchors": [{"words": "desk"}]}
QUERY = {"query": {"kind": "which", "thing": ON_THE_DESK}}


def test_a_planning_model_queries_and_is_told_its_mistakes(planned, server):
    answer = planned(
        "Let me think.",
        {"query": {"kind": "smell"}},
        f"```json\n{json.dumps(QUERY)}\n```",
        {"result": 1, "value": "goblet", "answer": "The goblet."},
        {"result": 1, "value": "mug", "answer": "The mug on the desk."},
    )
    assert (answer.value, [thing.label for thing in answer.objects]) == ("mug", ["mug"])
    told = [request["messages"][-1]["content"] for request in server.requests[1:]]
    assert ["cannot be used" in message for message in told] == [True, True, False, True]


def test_a_conclusion_needs_a_result(planned):
    answer = planned(*[{"result": 1, "value": True, "answer": "Surely."}] * 8)
    assert (answer.value, answer.stopped_because) == (None, "not_understood")


def test_a_planning_model_gets_no_picture_without_leave(planned, server):
    visual = {"query": {"kind": "visual", "text": "is the mug clean?"}}
    assert planned(visual, {"unknown": "I cannot see it."}).value is None
    assert "send_images" in server.requests[-1]["messages"][-1]["content"]
    assert "base64" not in json.dumps(server.requests)


def test_a_planning_model_proposes_goals_that_get_the_usual_checks(server, tmp_path):
    goal = {"object": "mug", "relation": "on", "target": "sideboard"}
    settings = {"models.endpoint.url": server.url, "models.endpoint.plans": True}
    with open_memory(tmp_path / "m.db", **settings) as memory:
        show(memory, tour(ROOM))

        def plan(*replies):
            server.replies = [said(reply) for reply in replies]
            return robomem.Agent(memory).plan("Clear the desk of crockery")

        made = plan({"goals": [goal | {"target": None}]}, {"goals": [goal]})
        assert str(made.steps[-1]) == "place the mug on the sideboard"
        assert "cannot be used" in server.requests[1]["messages"][-1]["content"]
        for replies, words in [
            ([{"goals": [goal | {"object": "desk"}]}], "can carry"),
            ([{"refusal": "There is none."}], "refuses: There is none"),
            (["import os"] * 3, "no goals"),
        ]:
            with pytest.raises(robomem.InputError, match=words):
                plan(*replies)
