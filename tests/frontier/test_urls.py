import random
from contextlib import suppress

import ada_url
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelake import urls


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("HTTP://Shop.Example:80", "http://shop.example/"),
        ("https://a.example/x/../%7eme/%c3%a9 b?", "https://a.example/~me/%C3%A9%20b"),
        ("https://a.example/a%2Fb?q=%26", "https://a.example/a%2Fb?q=%26"),
        ("https://a.example/?b=2&UTM_Source=x&a=1&gclid=9", "https://a.example/?b=2&a=1"),
        ("https://a.example/?gallery=1&ref=main", "https://a.example/?gallery=1&ref=main"),
        ("https://a.example/p#reviews", "https://a.example/p"),
        ("https://a.example/#/", "https://a.example/"),
        ("https://a.example/#/item/1", "https://a.example/#/item/1"),
        ("https://a.example/#!item", "https://a.example/#!item"),
    ],
)
def test_normal_forms(written, normal):
    assert urls.normalise(written) == normal


PIECES = st.sampled_from(
    ["/", ".", "..", "%2e", "%41", "%", "%2f", "4", "1", "?", "&", "#", "!", "é", " ", "a", "utm_a=1"]
)


@given(st.lists(PIECES, max_size=8))
def test_normalising_twice_changes_nothing(pieces):
    once = urls.normalise("https://a.example/" + "".join(pieces))
    assert urls.normalise(once) == once


@given(st.text())
def test_any_text_is_a_url_with_a_host_or_a_clear_refusal(text):
    with suppress(urls.BadUrlError):
        assert urls.host_of(urls.from_user(text))


BASES = [
    None,
    "https://a.example/b/c/d?q=/x/#/y/",
    "HTTP://user:p@A.example:80",
    "https://a.example//",
    "file:///C:/b/c",
    "app://a/b/c",
    "about:blank",
    "nonsense",
]
STARTS = [
    *["", "", "", "/", "//", "///", "./", "../", "../" * 20, "?", "#", "\\", " ", "http:", "https:/", "C|/"],
    *["//b.example/", "https://b.example/", "http://B.example:80/", "https://é.example/", "http://0x7f.1/"],
    *["https://xn--a/", "http://b:99999/", "https://b.example", "HTTPS://b.example/", "mailto:"],
]
PARTS = [*"////..ab1-_?#:%", "..", "%2e", "%2E", "%41", "é", "\t", "\n", "\ud800"]


def by_the_library(base, reference):
    with suppress(ValueError):
        return ada_url.join_url(base, reference) if base else ada_url.normalize_url(reference)
    return None


@pytest.mark.parametrize("base", BASES)
def test_links_resolve_exactly_as_the_library_resolves_them_whole(base):
    choose = random.Random(8)
    mixed = [choose.choice(STARTS) + "".join(choose.choices(PARTS, k=n % 7)) for n in range(20_000)]
    each_character = [
        start + shape.format(chr(code))
        for start in ("", "/", "../", "https://b.example/")
        for shape in ("{}", "{}a", "a{}b", "a/{}/b", "a?{}b", "a#{}b")
        for code in range(0x100)
    ]
    links = mixed + each_character
    assert [link for link in links if urls.resolve(base, link) != by_the_library(base, link)] == []
