import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from pagelake.config.documents import MAX_FILE_BYTES, load_document
from pagelake.config.problems import Problem
from pagelake.errors import ConfigError


def read(text, name="f.yaml"):
    return load_document(name, text.encode() if isinstance(text, str) else text).data


def complaint(text, name="f.yaml"):
    with pytest.raises(ConfigError) as caught:
        read(text, name)
    return str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text"), [("f.yaml", "a:\n  - Größe\n"), ("F.JSON", '{\n\t"a": [\n\t\t"Größe"]\n}\n')]
)
def test_encoding_and_line_ends_change_nothing(encoding, newline, name, text):
    assert read(text.replace("\n", newline).encode(encoding), name) == {"a": ["Größe"]}


@pytest.mark.parametrize(
    "word", ["no", "NO", "on", "y", "010", "12:30", "2026-03-04", "1_000", "0x1F", "1e5", ".inf"]
)
def test_words_that_old_yaml_would_convert_stay_text(word):
    assert read(f"{word}: {word}") == {word: word}


def test_numbers_and_truths_are_read_but_keys_stay_text():
    assert read("{1: 1, true: -0.5, null: true, 1.10: ~}") == {
        "1": 1,
        "true": -0.5,
        "null": True,
        "1.10": None,
    }


def test_anchors_merges_markers_and_comments():
    text = "---\na: &a {x: 1, y: 2} #note\nb: {<<: *a, y: 3}\ncss: h1  # the title\nc:\t4\n---\n"
    assert read(text) == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "css": "h1", "c": 4}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("css: div#price", "div#price"),
        ("css: a[rel=next]", "a[rel=next]"),
        ('css: "#price"', "#price"),
        ("css: [h1, h2]", ["h1", "h2"]),
        ("css: [.price]", [".price"]),
        ("expressions: [h1]", ["h1"]),
        ("xpath: //a[text()='l’été']", "//a[text()='l’été']"),
    ],
)
def test_selectors_that_yaml_reads_rightly_pass(line, value):
    assert list(read(line).values()) == [value]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("css: #price", 'reads "#price" as a comment'),
        ("css: div #price", 'reads "#price" as a comment'),
        ("label: Item #", "as a comment"),
        ("expressions: [a, b #c\n]", 'reads "#c" as a comment'),
        ("f: {name: x, css: #price}", "start of a comment"),
        ("css: [data-price]", "as a list"),
        ("css: [itemprop=price]", "as a list"),
        ("css: [itemprop=price] span", "as a list"),
        ("f: {css: a[rel=next]}", "a [ ends the text"),
        ("f: {css: h1, h2}", "comma needs quotes"),
        ("css: *", "leading *"),
        ("css: *price", "no earlier anchor"),
        ("xpath: @href", "leading @"),
        ("css: > li", "leading >"),
        ("format: %d/%m/%Y", "leading %"),
        ("expression: !has(context.a)", "leading !"),
        ("expression: ! rendered", "leading !"),
        ("expression: a ? b : c", "end of a key"),
        ("css: “h1”", "curly quotes"),
        ("css: a[rel=“next”]", "curly quotes"),
        ('css: "a[rel="next"]"', "own kind of quote"),
        ('regex: "\\d+"', "backslash"),
        ('regex: "\\bsale"', "backspace"),
        ('css: "h1', "never closed"),
        ("\tcss: h1", "a tab"),
        ("\xa0\xa0css: h1", "no-break space"),
        ("css:\xa0h1", "no-break space"),
        ("css:h1", "space after it"),
        ("name: again", 'duplicate key "name", first given on line 1'),
        ("<<<<<<< HEAD", "merge conflict"),
        ("--- {b: 1}", "second document"),
        ("css: \x01", "control character"),
        ("x: !!python/object/apply:os.getcwd []", "as a tag"),
    ],
)
def test_a_yaml_trap_is_named_with_its_line(line, cause):
    message = complaint(f"name: price\n{line}\n")
    assert message.startswith("f.yaml:2: ") and cause in message


def test_a_selector_lost_as_a_list_item_is_noticed():
    assert "f.yaml:3: " in complaint("expressions:\n  - h1\n  - #price\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1,\n\t"a": 2}', 'f.json:2: duplicate key "a"'),
        ('{"a": [1,\n]}', "remove the comma"),
        ('{\n// note\n"a": 1}', "f.json:2: not valid JSON: it has no comments"),
        ('```json\n{"a": 1}\n```', "remove the code fence"),
        ("{'a': 1}", "straight double quotes"),
        ('{"a": NaN}', "not valid JSON"),
        ('{"a": "\\ud800"}', "not valid JSON"),
    ],
)
def test_a_json_trap_is_named(text, cause):
    assert cause in complaint(text, "f.json")


def test_a_legacy_encoding_is_refused_with_its_line():
    assert complaint("a: 1\nlabel: Größe".encode("cp1252")).startswith("f.yaml:2: not UTF-8")


def test_an_alias_bomb_is_refused():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases expand" in complaint("\n".join(["a0: &a0 lol", *levels]))


def test_aliases_cannot_refer_to_themselves_or_nest_without_end():
    assert "no earlier anchor" in complaint("a: &a [*a]")
    assert "levels deep" in complaint(
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
    )


@pytest.mark.parametrize("name", ["f.yaml", "f.json"])
def test_depth_and_size_are_limited(name):
    assert read("[" * 100 + "]" * 100, name)
    for depth in (102, 100_000):
        assert "levels deep" in complaint("[" * depth + "]" * depth, name)
    assert "larger than 2 MiB" in complaint(b" " * (MAX_FILE_BYTES + 1), name)


def test_a_problem_in_json_gets_its_line_and_place():
    document = load_document(
        "f.json", b'{\n\t"e": "\\ud83d\\ude00",\n\t"fields": [\n\t\t{"name": "p",\n"css": 1}]}'
    )
    assert document.describe(Problem("bad", ("fields", 0, "css"))) == 'f.json:5: fields["p"].css: bad'


TEXT = st.text("ab01 .:#*-[]{},!&'\"é\n", max_size=8)
DATA = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**9), 10**9)
    | st.floats(-1e30, 1e30, width=64).map(lambda x: round(x, 9))
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


@given(DATA)
def test_whatever_a_program_writes_reads_back(data):
    assert read(yaml.safe_dump(data, allow_unicode=True)) == data
    assert read(json.dumps(data)) == read(json.dumps(data), "f.json") == data


@given(st.lists(st.sampled_from([*"-:#*&![]{},'\"\n\t|>?%@", " ", "  ", "a", "css", "<<", "---", "\r"])))
def test_any_text_gives_data_or_a_config_error(pieces):
    try:
        json.dumps(read("".join(pieces)))
    except ConfigError as error:
        assert str(error).startswith("f.yaml")
