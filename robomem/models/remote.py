"""A model behind an OpenAI-compatible endpoint, as a VLM.

Servers differ in what they honour, and some ignore a field and still say 200. So an optional field
is dropped once it is refused, and every reply is checked for what it really holds.
"""

import base64
import io
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

import httpx
import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, ValidationError

from robomem.errors import InputError, SetupError
from robomem.geometry import Array
from robomem.models import EndpointConfig

_SURE = 0.9  # the trust in a choice that came without probabilities
_UNLISTED = -12.0  # the log probability of a first token that is not among the likeliest
_BACK_OFF, _LONGEST_WAIT = 0.5, 20.0  # seconds
_LOOPBACK = "127.0.0.1", "localhost", "::1"


class _Token(BaseModel):
    token: str
    logprob: float = Field(allow_inf_nan=False)
    top_logprobs: list["_Token"] = []


class _LogProbabilities(BaseModel):
    content: list[_Token] | None = None


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    logprobs: _LogProbabilities | None = None
    finish_reason: str | None = None

    @property
    def text(self) -> str:
        """Empty for a refusal."""
        return (
            "" if self.finish_reason == "content_filter" else (self.message.content or "").strip()
        )


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class RemoteVLM:
    def __init__(self, name: str, config: EndpointConfig) -> None:
        self._name, self._config = name, config
        self._url = f"{(config.url or '').rstrip('/')}/chat/completions"
        self._refused: set[str] = set()

    def score(self, question: str, answers: Sequence[str], images: Sequence[Array] = ()) -> Array:
        """All alike if the reply is none of the answers."""
        prompt = f"{question}\nReply with exactly one of: {', '.join(answers)}."
        choice = self._complete(self._ask(prompt, images), 12, logprobs=True, top_logprobs=10)
        keys = [answer.lower() for answer in answers]
        if choice.text and choice.logprobs and choice.logprobs.content:
            firsts = [(t.token.strip().lower(), t) for t in choice.logprobs.content[0].top_logprobs]
            scores = [
                max((t.logprob for w, t in firsts if w and key.startswith(w)), default=_UNLISTED)
                for key in keys
            ]
            if scores.count(max(scores)) == 1:  # answers that begin alike need the whole reply
                return np.array(scores)
        named = np.array(
            [bool(re.search(rf"\b{re.escape(k)}\b", choice.text.lower())) for k in keys]
        )
        if named.sum() != 1:
            return np.full(len(keys), -np.log(len(keys)))
        return np.log(np.where(named, _SURE, (1 - _SURE) / max(len(keys) - 1, 1)))

    def reply(self, question: str, images: Sequence[Array] = ()) -> str:
        return self._complete(self._ask(question, images), 24).text

    def chat(self, messages: Sequence[Mapping[str, str]]) -> str:
        return self._complete(messages, 500, response_format={"type": "json_object"}).text

    def _ask(self, question: str, images: Sequence[Array]) -> list[dict[str, Any]]:
        if len(images) and not self._config.send_images:
            raise InputError(
                f"Pictures may not be sent to {self._config.url}.",
                "Allow it with --set models.endpoint.send_images=true, or use a local VLM.",
            )
        parts = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in images]
        return [{"role": "user", "content": [*parts, {"type": "text", "text": question}]}]

    def _complete(self, messages: Sequence[Any], tokens: int, **wanted: Any) -> _Choice:
        required = {"model": self._name, "messages": list(messages), "max_tokens": tokens}
        optional = {
            k: v for k, v in (wanted | {"temperature": 0}).items() if k not in self._refused
        }
        response = self._post(required | optional)
        if response.status_code in (400, 422) and optional:
            response = self._post(required)
            self._refused |= {*optional} if response.is_success else set()
        if not response.is_success:
            fixes = {
                401: f"Put a valid key in the environment variable {self._config.key_variable}.",
                429: "Wait, or raise the account's limit.",
            }
            raise self._failure(
                f"answered {response.status_code}: {response.text}",
                fixes.get(response.status_code, "Check models.endpoint.url and models.vlm."),
            )
        try:
            return _Completion.model_validate_json(response.content).choices[0]
        except ValidationError:
            fix = (
                "Check that models.endpoint.url is that of an OpenAI-compatible API, with its /v1."
            )
            raise self._failure(f"gave no chat completion: {response.text}", fix) from None

    def _post(self, body: dict[str, Any]) -> httpx.Response:
        config, key = self._config, self._key()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        for attempt in range(config.retries + 1):
            last, wait = attempt == config.retries, _BACK_OFF * 2**attempt
            try:
                proxied = httpx.URL(self._url).host not in _LOOPBACK
                response = httpx.post(
                    self._url, json=body, headers=headers, timeout=config.timeout, trust_env=proxied
                )
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                if last:
                    fix = "Check that it is running, or raise models.endpoint.timeout."
                    raise self._failure(f"did not answer: {type(error).__name__}", fix) from None
            else:
                if last or not (response.status_code == 429 or response.is_server_error):
                    break
                asked = response.headers.get("Retry-After", "")
                wait = float(asked) if asked.isdecimal() else wait
            time.sleep(min(wait, _LONGEST_WAIT))
        return response

    def _key(self) -> str:
        key = os.environ.get(self._config.key_variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                f"{self._config.key_variable} holds characters that no key has.", "Set it again."
            )
        return key

    def _failure(self, what: str, fix: str) -> SetupError:
        """Some servers quote the key back."""
        what = what.replace(key, "[key]") if (key := self._key()) else what
        return SetupError(f"{self._config.url} {' '.join(what.split())[:300]}", fix)


def _data_url(image: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
