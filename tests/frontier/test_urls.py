from contextlib import suppress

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
