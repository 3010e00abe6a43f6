import pytest

from pagelake.extraction.maps.compiler import compile_field
from pagelake.extraction.outcome import ExtractionError
from tests.support.maps import page_of

FEED = """
<?xml version="1.0" encoding="ISO-8859-2"?>
<rss xmlns="urn:feed" xmlns:dc="urn:dc" xmlns:media="urn:media"><channel><item dc:id="7">
  <title><![CDATA[Łódź & <more>]]></title><link>https://a.test/?a=1&b=2</link>
  <pubDate>1&nbsp;May</pubDate><media:content url="a.jpg"/><dc:creator>Ann</dc:creator>
</item></channel></rss>
""".lstrip().encode("iso8859-2")


def read(body, content_type, **field):
    return compile_field(field).value(page_of(body, content_type))


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ({"xpath": "//item/title/text()"}, "Łódź & <more>"),
        ({"css": "item > link"}, "https://a.test/?a=1&b=2"),
        ({"xpath": "/rss/channel/item/pubDate"}, "1 May"),
        ({"xpath": "//item/dc:creator"}, "Ann"),
        ({"xpath": "//item[dc:creator = 'Ann']/child::media:content/@url"}, "a.jpg"),
        ({"xpath": "//item/@dc:id"}, "7"),
        ({"css": r"item > dc\:creator"}, "Ann"),
    ],
)
def test_a_feed_is_read_as_xml(field, wanted):
    assert read(FEED, "application/rss+xml", **field) == wanted


def test_broken_xml_fails_with_the_place():
    with pytest.raises(ExtractionError, match=r"not well-formed XML: .* line 2"):
        read("<a>\n<b></a>", "text/xml", css="b")


def test_declared_entities_are_not_expanded():
    body = '<!DOCTYPE a [<!ENTITY x "secret">]><a>&x;</a>'
    assert read(body, "text/xml", css="a") == "&x;"


@pytest.mark.parametrize("content_type", ["application/xhtml+xml", "application/xml; charset=utf-8"])
def test_an_empty_element_in_xhtml_swallows_nothing(content_type):
    body = (
        '<html><head><title/><script src="a.js" /></head><body><b class="x"/><p>One<br/>two</p></body></html>'
    )
    assert read(body, content_type, css="body > p") == "One two"


def test_a_prefixed_name_is_found_in_html():
    assert read('<html xml:lang="pl">', "text/html", xpath="/html/@xml:lang") == "pl"
