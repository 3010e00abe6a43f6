"""An errand is a batch of questions, and the message that returns their pages to extraction."""

import json
import os
from typing import NamedTuple

from pagelake.extraction.outcome import Question
from pagelake.frontier.work import send_work
from pagelake.model.answers import MODEL_PREFIX, read_stored, write_stored
from pagelake.ports import ObjectStore, Ports

ERRAND_WORK = "model#"
RETURN_WORK = "answered#"


class Asked(NamedTuple):
    question: Question
    host: str
    """Whose usage it counts as."""


class Errand(NamedTuple):
    id: str
    job_id: str
    asked: list[Asked]
    then: str
    """The extract stage's message, which is open work under `return_work(id)`."""


def new_errand_id() -> str:
    return os.urandom(12).hex()


def return_work(errand_id: str) -> str:
    return RETURN_WORK + errand_id


def send_errand(ports: Ports, errand: Errand) -> None:
    """Questions hold the text of pages, which is too much for a message."""
    asked = [[each.question.kind, each.question.body, each.host] for each in errand.asked]
    write_stored(
        ports.objects, errand_key(errand.id), {"job": errand.job_id, "asked": asked, "then": errand.then}
    )
    send_work(ports, errand.job_id, "model", {ERRAND_WORK + errand.id: json.dumps({"errand": errand.id})})


def read_errand(objects: ObjectStore, body: str) -> Errand | None:
    """None if it has been done."""
    errand_id = json.loads(body)["errand"]
    if stored := read_stored(objects, errand_key(errand_id)):
        asked = [Asked(Question(kind, question), host) for kind, question, host in stored["asked"]]
        return Errand(errand_id, stored["job"], asked, stored["then"])
    return None


def errand_key(errand_id: str) -> str:
    return f"{MODEL_PREFIX}errands/{errand_id}.json"
