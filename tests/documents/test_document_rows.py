import hashlib

import pytest
import yaml

from pagelake.errors import ConfigError
from pagelake.extraction.engine import Engine
from tests.support.docs import code_blocks
from tests.support.documents import URL, engine_for, page_with, prose


def document(source, **params):
    [row] = engine_for(("markdown", params)).extract(page_with(source)).rows
    return row.record


def test_a_row_holds_what_the_page_states():
    row = document(
        """<html lang="en-GB"><title> Bread\n at home </title><meta name="Description" content="How to bake.">
        <meta name="keywords" content="bread, rye,bread"><meta name="author" content="Ann Lee">
        <meta property="article:published_time" content="2024-03-01T23:30:00-08:00">
        <nav><a href="/about#us">About</a><a href="/about">Us</a><a href="mailto:a@b.example">Mail</a></nav>
        <main><h1>Bread</h1><p>Mix and <a href="wait">wait</a>.</p></main>"""
    )
    markdown = "# Bread\n\nMix and [wait](https://example.com/guide/wait)."
    assert row.pop("processed_at").startswith("20")
    assert row == {
        "url": URL,
        "title": "Bread at home",
        "markdown": markdown,
        "description": "How to bake.",
        "keywords": ["bread", "rye"],
        "described_by": "heuristic",
        "language": "en",
        "author": "Ann Lee",
        "date": "2024-03-01",
        "links": ["https://example.com/about", "https://example.com/guide/wait"],
        "content_hash": hashlib.sha256(markdown.encode()).hexdigest(),
        "estimated_tokens": 14,
    }


def test_what_is_not_stated_is_null():
    row = document(
        """<svg><title>icon</title></svg><meta name=date content="03/04/2024">
        <article><time datetime=2020-01-01>
        </time><time datetime=2021-01-01></time>Text</article>
        <script type="application/ld+json">{"@type": "Review", "author": "A shopper"}</script>"""
    )
    assert [row[name] for name in ("title", "language", "author", "date")] == [None] * 4


def test_author_and_date_come_from_json_ld():
    row = document(
        """<script type="application/ld+json">{"@graph": [{"@type": ["NewsArticle"],
        "datePublished": "2023-05-06",
        "author": [{"@id": "#ann"}, "Bo"]},
        {"@type": "Person", "@id": "#ann", "name": "Ann"},]}</script><p>Text"""
    )
    assert (row["author"], row["date"]) == ("Ann, Bo", "2023-05-06")


def test_description_and_keywords_fall_back_on_the_text():
    row = document(
        """<h1>Sourdough</h1><pre>flour flour flour flour flour</pre><p>By us</p><p><b>Sourdough</b> is
        <a href="/x_(y)">bread</a> (of a kind) that rises with a starter,
        and the sourdough starter is alive. Feed it."""
    )
    assert row["description"] == (
        "Sourdough is bread (of a kind) that rises with a starter, and the sourdough starter is alive."
    )
    assert row["keywords"][:2] == ["sourdough", "starter"]
    assert not {"flour", "the", "https"} & set(row["keywords"])


def test_the_whole_page_is_written_on_request():
    assert document("<nav>Menu</nav><main>Text</main>", main_content=False)["markdown"] == "Menu\n\nText"


@pytest.mark.parametrize(
    ("kind", "params", "complaint"),
    [
        ("markdown", {"content_xpath": "//main["}, "invalid XPath"),
        ("markdown", {"skip_tags": [".ad"]}, "not a tag name"),
        ("markdown", {"skip_tag": ["nav"]}, "skip_tags"),
        ("markdown", {"content_xpath": "//main", "main_content": True}, "one of the two"),
        ("chunks", {"patterns": ["("]}, "invalid regex"),
        ("chunks", {"step": 200}, "would leave words out"),
        ("chunks", {"strategy": "overlapping_window", "window_size": 50}, "overlap 100 with window_size 50"),
        ("chunks", {"strategy": "regex", "step": 5}, "takes patterns, not step"),
    ],
)
def test_wrong_parameters_are_refused_with_the_cause(kind, params, complaint):
    with pytest.raises(ConfigError, match=complaint):
        engine_for((kind, params))


def chunks(source, url=URL, **params):
    extraction = engine_for(("markdown", {"main_content": False}), ("chunks", params)).extract(
        page_with(source, url)
    )
    assert extraction.rows[0].schema == "documents"
    return [row.record for row in extraction.rows[1:]]


def texts(source, **params):
    return [chunk["text"] for chunk in chunks(source, **params)]


def test_chunks_follow_headings_and_know_their_path():
    source = """<p>Intro</p><h1>A <code>b*</code></h1><h2><a href=/x>C</a></h2><pre># no\n\nheading</pre>
        <h3>D</h3><p>d</p><h2>E</h2><p>e</p>"""
    assert [(chunk["headings"], chunk["text"][-7:]) for chunk in chunks(source)] == [
        ([], "Intro"),
        (["A b*", "C"], "ing\n```"),
        (["A b*", "C", "D"], "## D\n\nd"),
        (["A b*", "E"], "## E\n\ne"),
    ]


def test_a_long_section_is_cut_between_paragraphs_and_never_inside_code():
    source = "<h1>T</h1><p>a b c</p><p>d e f</p><pre>1 2 3\n\n4 5 6 7</pre><p>g h i j k l m</p>"
    assert texts(source, window_size=5) == [
        *("# T\n\na b c", "d e f", "```\n1 2 3\n\n4 5 6 7\n```", "g h i j k", "l m"),
    ]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"strategy": "regex"}, ["a b. c", "d e f g"]),
        ({"patterns": [r"\n\n", r"(\.)\s+"]}, ["a b", "c", "d e f g"]),
        ({"window_size": 4, "step": 2}, ["a b. c\n\nd", "c\n\nd e f", "e f g"]),
        ({"window_size": 5, "overlap": 1}, ["a b. c\n\nd e", "e f g"]),
        ({"strategy": "SlidingWindowChunking"}, ["a b. c\n\nd e f g"]),
    ],
)
def test_each_strategy_covers_the_text(params, expected):
    assert texts("<p>a b. c</p><p>d e f g</p>", **params) == expected


@pytest.mark.parametrize(
    ("strategy", "sizes"), [("sliding_window", [100] * 22 + [100]), ("overlapping_window", [1000, 300])]
)
def test_windows_have_their_usual_default_sizes(strategy, sizes):
    assert [len(text.split()) for text in texts("word " * 1200, strategy=strategy)] == sizes


def test_a_chunk_keeps_its_id_while_its_text_stays():
    def ids(source, url=URL):
        return [chunk["chunk_id"] for chunk in chunks(source, url, strategy="regex")]

    before = ids("<p>one<p>same<p>same")
    after = ids("<p>new<p>one!<p>same<p>same")
    assert len(set(before)) == 3
    assert after[2:] == before[1:]
    assert before[0] not in after
    assert not set(before) & set(ids("<p>one<p>same<p>same", "https://example.com/other"))


def test_chunks_alone_cut_the_main_content():
    [row] = engine_for(("chunks", {})).extract(page_with("<nav>Menu</nav><main><h1>T</h1>Text</main>")).rows
    assert (row.schema, row.record["text"]) == ("chunks", "# T\n\nText")


@pytest.mark.parametrize("example", code_blocks("docs/documents.md", "yaml"))
def test_the_manuals_pipelines_run(example):
    engine = Engine.from_file("pipelines.yaml", yaml.safe_load(example))
    extraction = engine.extract(page_with(f"<main><h1>T</h1><p>{prose('bread')}</p></main>"))
    assert extraction.status == "ok"
    assert "about bread" in str(extraction.rows[-1].record)
