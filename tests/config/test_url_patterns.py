import pytest

from pagelake.url_patterns import UrlPatterns


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("/products/*", "http://a.test:8080/products/1/x?y=1", "https://a.test/en/products/1"),
        ({"pathname": "/products/:id"}, "https://a.test/products/1", "https://a.test/products/1/reviews"),
        ({"pathname": r"/p/:id(\d+)"}, "https://a.test/p/12", "https://a.test/p/ab"),
        ({"hostname": "*.a.test", "search": "*page=*"}, "https://x.a.test/?page=2", "https://x.a.test/"),
        ("/café/*", "https://a.test/caf%C3%A9/1", "https://a.test/cafe/1"),
        ("*.pdf", "https://a.test/a/b.pdf?x", "https://a.test/a/b.html"),
        ("*/blog/*", "https://a.test/blog/1", "https://a.test/myblog/1"),
        ("*/blog/*", "https://a.test/en/blog/1", "https://a.test/blog"),
        ("*", "https://a.test/", None),
        ("/list/*?page=*", "https://a.test/list/a?page=2", "https://a.test/list/a"),
        ("*?*", "https://a.test/a?b", "https://a.test/a"),
        ("*sort=*", "https://a.test/list?a=1&sort=up", "https://a.test/list?a=1"),
        ("?page=*", "https://a.test/x?page=2", "https://a.test/x"),
        ("/search?q=*", "https://a.test/search?q=a", "https://a.test/search"),
        ("https://a.test/p/*", "https://a.test/p/1", "https://b.test/p/1"),
        ("https://a.test/p/*?page=*", "https://a.test/p/1?page=2", "https://a.test/p/1"),
        ("/p/:id?", "https://a.test/p", "https://a.test/p/1/2"),
        ("/{en/}?p/*", "https://a.test/p/1", "https://a.test/de/p/1"),
        ("a.test/p/*", "http://a.test:81/p/1", "https://b.test/p/1"),
    ],
)
def test_a_pattern_matches_what_its_writer_meant(pattern, matching, other):
    patterns = UrlPatterns([pattern])
    assert patterns.matches(matching)
    assert not (other and patterns.matches(other))


@pytest.mark.parametrize(
    "pattern",
    [
        "products/*",
        "",
        "/(a",
        "^/p/.*$",
        {"path": "/a"},
        {},
        {"pathname": "products/*"},
        {"pathname": "https://a.test/*"},
    ],
)
def test_a_pattern_that_would_match_all_or_nothing_by_mistake_is_refused(pattern):
    with pytest.raises(ValueError, match="URL"):
        UrlPatterns([pattern])
