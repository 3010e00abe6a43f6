"""A loopback server that speaks the Messages protocol, for the real SDK to call."""

import json
import re
import threading

from tests.support.site import Reply, Site

KEY = "sk-test-0123456789abcdef"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


def message(content, stop_reason="end_turn"):
    text = content if isinstance(content, str) else json.dumps(content)
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "a-stand-in",
        "content": [{"type": "thinking", "thinking": "{", "signature": ""}, {"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }
    return Reply(json.dumps(body), content_type="application/json")


def error(status, text="Something is wrong", **headers):
    body = {"type": "error", "error": {"type": "api_error", "message": text}}
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Reply(json.dumps(body), status, headers, "application/json")


def proposal(rows="", absent=(), **fields):
    """A map as Claude writes it. Each field is (selector, example) or all its keys; __ stands for a dot."""
    listed = [
        {
            "name": name.replace("__", "."),
            **(f if isinstance(f, dict) else {"selector": f[0], "example": f[1]}),
        }
        for name, f in fields.items()
    ]
    return {"pages_without_record": list(absent), "rows": rows, "fields": listed}


def key_of(visit):
    return visit.headers["authorization"].removeprefix("Bearer ")


def pages_in(request):
    """The text of each page that a request shows."""
    turns = "\n".join(turn["content"] for turn in request["messages"] if turn["role"] == "user")
    return re.findall(r"<page(?: \d+)?>\n(.*?)\n</page>", turns, re.DOTALL)


class Claude(Site):
    """Gives `answers` in turn, and the last for good. Each is data, a Reply, or a function of the request."""

    def __init__(self, *answers):
        super().__init__({"*": self._serve})
        self.answers, self.requests = list(answers), []
        self._lock = threading.Lock()

    def settings(self, **more):
        """pagelake.yaml for this server."""
        return json.dumps({"model": {"base_url": self.origin, "api_key": "${env:TEST_MODEL_KEY}", **more}})

    def _serve(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        with self._lock:
            self.requests.append(request)
            answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if shape := request.get("output_config", {}).get("format"):
            _check_shape(shape["schema"])
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else message(answer)


def _check_shape(schema):
    """What structured output demands of a schema."""
    assert schema.keys() <= {"type", "properties", "required", "additionalProperties", "items", "enum"}
    if schema["type"] == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        _check_shape(inner)
