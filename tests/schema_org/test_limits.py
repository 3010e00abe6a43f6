from pagelake.extraction.engine import Engine
from tests.support.maps import page_of

STEP = {"kind": "extractor", "params": {"kind": "schema_org", "params": {"type": "Product"}}}
PRODUCT = '<div itemscope itemtype="https://schema.org/Product">'


def extract(body):
    return Engine.from_file("steps.json", {"steps": [STEP]}).extract(page_of(body))


def test_a_page_of_countless_items_is_refused():
    extraction = extract(PRODUCT * 20_001)
    assert extraction.status == "failed"
    assert "more than 20,000 Product items" in extraction.reason


def test_raised_cents_do_not_multiply_a_price():
    [row] = extract(f'{PRODUCT}<h1 itemprop="name">Lamp</h1><p itemprop="price">$19<sup>99</sup></p>').rows
    assert row.record["price"] is None
    assert "cents" in row.errors[0]
