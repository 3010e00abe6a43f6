"""Models' answers, kept for good under the hash of their question."""

import json
from typing import Any

from pagelake.errors import MissingObjectError, PagelakeError
from pagelake.extraction.asking.questions import key_of
from pagelake.extraction.outcome import Question
from pagelake.ports import ObjectStore

FORMAT = 1
MODEL_PREFIX = "model/"


def read_answer(objects: ObjectStore, question: Question) -> Any | None:
    return read_stored(objects, _key(question))


def write_answer(objects: ObjectStore, question: Question, answer: Any) -> None:
    write_stored(objects, _key(question), answer)


def read_stored(objects: ObjectStore, key: str) -> Any | None:
    try:
        return unwrapped(json.loads(objects.get(key)), key)
    except MissingObjectError:
        return None


def write_stored(objects: ObjectStore, key: str, content: Any) -> None:
    objects.put(key, json.dumps(wrapped(content)).encode())


def wrapped(content: Any) -> dict[str, Any]:
    return {"format": FORMAT, "content": content}


def unwrapped(stored: dict[str, Any], name: str) -> Any:
    if stored["format"] > FORMAT:
        raise PagelakeError(f"{name} has format {stored['format']}: upgrade pagelake to read it")
    return stored["content"]


def _key(question: Question) -> str:
    key = key_of(question)
    return f"{MODEL_PREFIX}answers/{key[:2]}/{key}.json"
