"""Pages from snippets of HTML, and what the document extractors make of them."""

from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.engine import Engine
from pagelake.extraction.page import Page

URL = "https://example.com/guide/page"


def page_with(source, url=URL, content_type="text/html; charset=utf-8"):
    return Page(url, source.encode(), content_type)


def whole(source, **options):
    return to_markdown(page_with(source), main=False, **options)


def main_content(source):
    return to_markdown(page_with(source))


def engine_for(*uses):
    """One pipeline with a step for each (kind, params)."""
    steps = [{"kind": "extractor", "params": {"kind": kind, "params": params}} for kind, params in uses]
    return Engine.from_file("pipelines.yaml", {"pipelines": [{"steps": steps}]})


def prose(topic, sentences=4):
    """A paragraph that no other topic's repeats."""
    return " ".join(
        f"Point {number} about {topic} is that it takes patience, and that most people learn it by doing."
        for number in range(sentences)
    )
