import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake import html
from pagelake.extraction.element_text import element_text


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (codecs.BOM_UTF16_LE + "<p>é€".encode("utf-16-le"), "text/html; charset=utf-8", "é€"),
        (codecs.BOM_UTF16_BE + "<p>é€".encode("utf-16-be"), "text/html", "é€"),
        ('<meta charset="utf-8"><p>Чай'.encode("cp1251"), 'text/html; Charset="Windows-1251"', "Чай"),
        ('<meta charset="koi8-r"><p>Чай'.encode("koi8-r"), "text/html; charset=no-such", "Чай"),
        ('<meta charset="koi8-r"><p>Чай'.encode("koi8-r"), "text/html; charset=", "Чай"),
        ("<p>“€”".encode("cp1252"), "text/html; charset=us-ascii", "“€”"),
        ("<p>“€”".encode("cp1252"), "text/html", "“€”"),
        ("<p>“€”".encode(), "text/html", "“€”"),
        ('<meta charset="utf-16"><p>é'.encode(), "text/html", "é"),
        ('<meta charset="gb2312"><p>镕'.encode("gbk"), "text/html", "镕"),
        ('<meta charset="euc-kr"><p>똠'.encode("cp949"), "text/html", "똠"),
        (f'<!--{"x" * 3000}--><meta charset="koi8-r"><p>Чай'.encode("koi8-r"), "text/html", "Чай"),
        ('<!-- <meta charset="koi8-r"> --><p>é'.encode(), "text/html", "é"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?><p>Łódź'.encode("iso8859-2"), "text/html", "Łódź"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><p>é'.encode(), "text/html; charset=utf-8", "é"),
        ('<?xml version="1.0" encoding="koi8-r"?><meta charset="utf-8"><p>é'.encode(), "text/html", "é"),
        ('<?xml version="1.0" encoding="UTF-16"?><p>é'.encode(), "application/xhtml+xml", "é"),
        (b"<p>a\xffb", "text/html; charset=utf-8", "a\ufffdb"),
    ],
)
def test_bytes_are_decoded_as_a_browser_decodes_them(body, content_type, text):
    assert html.text_of(html.parse(body, content_type)) == text


PIECES = [
    b"<",
    b">",
    b"<noscript>",
    b"</noscript>",
    b"<template>",
    b"<svg>",
    b"<table>",
    b"<frameset>",
    b"\0",
]


@given(st.lists(st.binary(max_size=8) | st.sampled_from(PIECES)).map(b"".join), st.text())
def test_any_bytes_give_a_tree_whose_text_can_be_stored(body, charset):
    text = html.text_of(html.parse(body, f"text/html; charset={charset}"))
    assert text.encode().decode() == html.collapse(text)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("un<b>believ</b><wbr>able", "unbelievable"),
        ("one<br>two<hr>three", "one two three"),
        ("<table><tr><td>a<td>b<tr><th>c</table>d", "a b c d"),
        ("<dl><dt>a<dd>b</dl><select><option>S<option>M</select>", "a b S M"),
        ("a<!-- x -->b<script>x</script>c<style>x</style>d", "abcd"),
        ("a <template><p>x</p></template><noscript>x</noscript><iframe>x</iframe>b", "a b"),
        ("<svg><title>icon</title><text>5</text></svg> stars", "5 stars"),
        ("$<span hidden>99</span>20 <span hidden=until-found>more</span>", "$20 more"),
        (" a\n\t&nbsp;\u2003b ", "a b"),
    ],
)
def test_text_is_what_a_reader_sees(markup, text):
    assert html.text_of(html.parse_text(f"<div>{markup}</div>").select_one("div")) == text


def seen(node):
    """The rule for text, with no short cuts."""
    text = ""
    for child in node:
        if isinstance(child, html.Text):
            text += child.data
        elif isinstance(child, html.Element) and not html.is_unseen(child):
            text += f" {seen(child)} " if child.tag in html.BLOCKS else seen(child)
    return text


def test_every_way_to_an_elements_text_follows_the_one_rule():
    pieces = (
        "<p> </p> <b> </b> <br> <td> <svg> <title> </title> <script> </script> <!--c--> a 12 &nbsp;".split()
    )
    pieces += ["<i hidden>", "<i hidden=until-found>", "</i>", " ", "  b\n", "\u200b", "\x1c", "\u2003"]
    choose = random.Random(5)
    for _ in range(1000):
        for element in html.parse_text("".join(choose.choices(pieces, k=12))).select("*"):
            assert element_text(element) == html.text_of(element) == " ".join(seen(element).split())


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a<br>b", "a b"),
        ("a<b>x</b>b", "a b"),
        ("1<!---->2<script>x</script><i></i>3", "123"),
        ("<b>x</b>", ""),
    ],
)
def test_own_text_never_glues_words_across_a_child(markup, text):
    assert html.own_text(html.parse_text(f"<p>{markup}</p>").select_one("p")) == text


@pytest.mark.parametrize("expression", ["h1", "//h1", "h1:contains(o)"])
def test_selectors_do_not_see_into_templates(expression):
    template = "<template><h1>no</h1></template>"
    document = html.parse_text(f"{template}<noscript>{template}</noscript><h1>one</h1>")
    assert [html.text_of(each) for each in html.Selector(expression).all(document)] == ["one"]


def test_noscript_cannot_disturb_the_page_and_can_still_be_read():
    document = html.parse_text(
        "<head><noscript><img src=a></noscript><title>T</title></head>"
        '<noscript><iframe src="b"/></noscript><h1>Hi</h1>'
    )
    assert document.select_one("head > title").text == "T"
    assert document.select_one("body > h1").text == "Hi"
    assert document.select_one("noscript img").attr("src") == "a"


@pytest.mark.parametrize(
    ("head", "base"),
    [
        ('<base target="_top"><base href=" ../x/ "><base href="/y/">', "https://a.example/x/"),
        ('<base href="//cdn.example/">', "https://cdn.example/"),
        ('<base href="javascript:void(0)">', "https://a.example/b/c"),
        ('<template><base href="/t/"></template>', "https://a.example/b/c"),
    ],
)
def test_the_first_usable_base_counts(head, base):
    assert html.base_url(html.parse_text(head), "https://a.example/b/c") == base
