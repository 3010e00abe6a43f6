"""Where learned maps are kept: in the state store, which can change one atomically, and as host files."""

from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from pagelake.extraction.asking.questions import key_of
from pagelake.extraction.asking.shelf import Shelf
from pagelake.extraction.outcome import Question
from pagelake.learn.writing import as_comments, as_yaml
from pagelake.model.answers import MODEL_PREFIX, unwrapped, wrapped
from pagelake.ports import Item, Ports

MAPS_PREFIX = f"{MODEL_PREFIX}maps/"


@dataclass
class StoredShelf:
    question: Question
    shelf: Shelf
    study: dict[str, Any] | None
    """The generation under way. While there is one, no other begins."""
    version: str | None

    @classmethod
    def load(cls, ports: Ports, question: Question) -> Self:
        item = ports.state.get(*_place(question))
        content = unwrapped(item.value, "a learned map") if item else {}
        return cls(question, Shelf.of(content), content.get("study"), item.version if item else None)

    def save(self, ports: Ports) -> bool:
        """False if another worker has changed it since it was loaded."""
        item = Item(*_place(self.question), wrapped(self.shelf.data() | {"study": self.study}))
        if not ports.state.replace(item, self.version):
            return False
        self.version = item.version
        return True

    def publish(self, ports: Ports) -> None:
        """A copy for people, which works as a host's file."""
        maps, body = [variant.map for variant in self.shelf.variants], self.question.body
        if maps:
            stated = {"schema_id": body["schema_id"], "map": maps[0], "variants": maps[1:]}
            heading = as_comments(
                [f"Learned for {body['host']}. To edit it, copy it to maps/ in the configuration."]
            )
            text = heading + as_yaml({key: value for key, value in stated.items() if value})
            name = f"{body['schema_id'] or 'records'}-{key_of(self.question)[:8]}.yaml"
            ports.objects.put(f"{MAPS_PREFIX}{quote(body['host'], safe='')}/{name}", text.encode())


def _place(question: Question) -> tuple[str, str]:
    return f"shelves#{question.body['host']}", key_of(question)
