import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.markup import record_of, result_of, script


def offered(offers, url="https://shop.example/p/kettle", **more):
    record = record_of(script({"@type": "Product", "name": "Kettle", "offers": offers, **more}), url=url)
    del record["name"]
    return record


def test_json_ld_with_a_graph_references_and_type_lists():
    graph = [
        {"@id": "#brand", "@type": "Brand", "name": "Ann &amp;amp; Co"},
        {
            "@type": ["schema:Car", "Thing"],
            "name": {"@value": "<b>Kettle</b>&nbsp;One", "@language": "en"},
            "brand": {"@id": "#brand"},
            "offers": [{"@id": "#offer"}],
            "sku": 123,
            "gtin13": "0012345678905",
            "image": [{"@type": "ImageObject", "url": "//cdn.example/k.jpg"}],
            "aggregateRating": {"ratingValue": "4,5", "reviewCount": "12"},
        },
    ]
    offer = {
        "@id": "#offer",
        "Price": "1.299",
        "priceCurrency": "eur",
        "availability": {"@id": "schema:InStock"},
    }
    assert record_of(script({"@graph": graph}, offer), locale="de-DE") == {
        "name": "Kettle One",
        "brand": "Ann & Co",
        "sku": "123",
        "gtin": "0012345678905",
        "price": 1.299,
        "currency": "EUR",
        "availability": "InStock",
        "image": "https://cdn.example/k.jpg",
        "rating": 4.5,
        "review_count": 12,
    }


@pytest.mark.parametrize(
    ("offers", "fields"),
    [
        ({"price": "$5"}, {"price": 5}),
        (
            {"price": "5 €", "availability": "SoldOut"},
            {"price": 5, "currency": "EUR", "availability": "OutOfStock"},
        ),
        ({"price": "", "availability": "NOT SOLD"}, {}),
        ({"@type": "AggregateOffer", "lowPrice": 5, "highPrice": "9"}, {"price": 5, "high_price": 9}),
        ({"@type": "AggregateOffer", "offers": [{"price": 9}, {"price": "9.00"}]}, {"price": 9}),
        ({"0": {"price": 0}, "2": {"price": 7}}, {"price": 7}),
        (
            [{"price": 4, "availability": "OutOfStock"}, {"price": 6, "availability": "InStock"}],
            {"price": 6, "availability": "InStock"},
        ),
        (
            [{"price": 9, "priceCurrency": "USD"}, {"price": 7, "priceCurrency": "GBP"}],
            {"price": 9, "currency": "USD"},
        ),
        (
            [{"price": 9, "itemCondition": "NewCondition"}, {"price": 2, "itemCondition": "UsedCondition"}],
            {"price": 9, "condition": "New"},
        ),
        (
            {
                "priceSpecification": [
                    {"price": 20, "priceType": "https://schema.org/StrikethroughPrice"},
                    {"price": 3, "@type": "DeliveryChargeSpecification"},
                    {"price": 8, "validForMemberTier": {"@id": "#gold"}},
                    {"price": 50, "referenceQuantity": {"value": 1, "unitCode": "KGM"}},
                    {"price": 10, "priceCurrency": "CHF"},
                ]
            },
            {"price": 10, "currency": "CHF"},
        ),
        ([{"price": 5, "sku": "S"}, {"price": 5, "sku": "M"}], {"price": 5}),
        ({"price": ["20", "15"]}, {}),
        ({"price": 5, "sku": "S"}, {"price": 5, "sku": "S"}),
        ({"price": "24.990", "priceCurrency": "CLP"}, {"currency": "CLP"}),
    ],
)
def test_offers_give_the_lowest_price_that_anyone_can_pay(offers, fields):
    assert offered(offers) == fields


def test_a_price_that_cannot_be_read_is_null_and_reported():
    result = result_of(script({"@type": "Product", "name": "Kettle", "offers": {"price": "10 - 20"}}))
    assert result.rows[0].record["price"] is None
    assert result.rejects[0].kept
    assert result.rejects[0].errors[0].startswith('price: "10 - 20"')


def test_a_group_gives_the_variant_that_the_url_picks_or_else_what_all_share():
    variants = [
        {
            "@type": "Product",
            "name": f"Kettle {size}",
            "sku": size,
            "offers": {"price": price, "url": f"?size={size}"},
        }
        for size, price in (("S", 20), ("L", 30))
    ]
    group = {"@type": "ProductGroup", "hasVariant": variants}
    assert offered(None, **group) == {"price": 20, "high_price": 30}
    assert offered(None, "https://shop.example/p/kettle?size=L", **group) == {"price": 30, "sku": "L"}


def test_variants_that_point_at_their_group_are_read_as_the_group():
    group = {"@type": "ProductGroup", "@id": "#group", "name": "Kettle", "brand": "Ann"}
    variants = [
        {
            "@type": "Product",
            "name": f"Kettle {price}",
            "isVariantOf": {"@id": "#group"},
            "offers": {"price": price},
        }
        for price in (20, 30)
    ]
    assert record_of(script([group, *variants])) == {
        "name": "Kettle",
        "brand": "Ann",
        "price": 20,
        "high_price": 30,
    }


def test_microdata_as_pages_write_it():
    markup = """<base href="/media/">
      <div itemscope itemtype="http://schema.org/Product" itemref="extra">
      <p itemprop="brand" itemscope itemtype="http://schema.org/Brand">
        <span itemprop="name">Ann</span></p>
      <h1 itemprop="name">Steel<br>Kettle<script>track()</script></h1>
      <img itemprop="image" src="k.jpg">
      <a itemprop="category" href="/kitchen">Kitchen</a>
      <div itemprop="offers" itemtype="http://schema.org/Offer">
        <del itemprop="price">1.499 €</del>
        <b itemprop="price">1.299 €</b>
        <link itemprop="availability" href="https://schema.org/PreOrder"></div>
      </div><p id="extra"><span itemprop="sku mpn" content="K1">Item K1</span></p>"""
    assert record_of(markup, locale="de-DE") == {
        "name": "Steel Kettle",
        "brand": "Ann",
        "category": "Kitchen",
        "sku": "K1",
        "mpn": "K1",
        "price": 1299,
        "currency": "EUR",
        "availability": "PreOrder",
        "image": "https://shop.example/media/k.jpg",
    }
    assert "price" not in record_of(markup)


def test_rdfa_lite():
    markup = """<div vocab="https://schema.org/" typeof="Product"><h1 property="name">Kettle</h1>
      <p property="offers" typeof="Offer">
      <span property="schema:price" content="5.50">5,50</span></p></div>"""
    assert record_of(markup) == {"name": "Kettle", "price": 5.5}


def test_open_graph_alone_and_its_sale_price():
    tags = {
        "og:type": "product",
        "og:title": "Kettle",
        "product:price:amount": "9",
        "product:sale_price:amount": "7",
    }
    markup = "".join(f'<meta property="{name}" content="{value}">' for name, value in tags.items())
    assert record_of(markup) == {"name": "Kettle", "price": 7}


def test_a_recipe():
    recipe = {
        "@type": "Recipe",
        "name": "Tea",
        "author": [{"@type": "Person", "givenName": "Ann", "familyName": "Lee"}],
        "prepTime": "PT5M",
        "cookTime": "1 hour",
        "totalTime": "PT0M",
        "recipeIngredient": ["1 bag ((black))", "", "water &lt; 100 °C"],
        "recipeInstructions": [
            {"@type": "HowToSection", "name": "All", "itemListElement": [{"text": "Boil."}, "Pour."]}
        ],
        "recipeYield": ["2", "2 cups"],
        "keywords": "hot, quick",
    }
    assert record_of(script(recipe), "Recipe") == {
        "name": "Tea",
        "author": "Ann Lee",
        "prep_time": 5,
        "cook_time": 60,
        "total_time": 65,
        "ingredients": ["1 bag (black)", "water < 100 °C"],
        "instructions": ["Boil.", "Pour."],
        "recipe_yield": "2 cups",
        "keywords": ["hot", "quick"],
    }
    assert "total_time" not in record_of(script(recipe | {"prepTime": None}), "Recipe")


def test_a_microdata_recipe_with_its_list_in_one_element():
    markup = """<div itemscope itemtype="//schema.org/Recipe"><h1 itemprop="name">Tea</h1>
      <a itemprop="author" href="/ann">Ann</a><time itemprop="totalTime" datetime="PT4M">soon</time>
      <ul itemprop="ingredients"><li>1
        bag<li>water</ul></div>"""
    assert record_of(markup, "Recipe") == {
        "name": "Tea",
        "author": "Ann",
        "total_time": 4,
        "ingredients": ["1 bag", "water"],
    }


def test_an_article_keeps_its_day_and_has_an_instant_only_with_a_zone():
    article = {
        "@type": "NewsArticle",
        "headline": "Tea is back",
        "author": [{"name": "Ann"}, "Bo", "https://social.example/cy"],
        "datePublished": "2026-03-04T23:30:00-05:00",
        "dateModified": "2026-03-06 10:00",
    }
    assert result_of(script(article), "Article").rejects == []
    assert record_of(script(article), "Article") == {
        "name": "Tea is back",
        "headline": "Tea is back",
        "author": "Ann",
        "authors": ["Ann", "Bo"],
        "date_published": "2026-03-04",
        "published_at": "2026-03-05T04:30:00Z",
        "date_modified": "2026-03-06",
    }


def test_a_job_posting():
    job = {
        "@type": "JobPosting",
        "title": "Taster",
        "description": "&lt;p&gt;Taste.&lt;/p&gt;&lt;p&gt;Report.&lt;/p&gt;",
        "hiringOrganization": {"name": "Ann & Co"},
        "jobLocation": [{"address": {"addressLocality": "Leeds", "addressCountry": {"name": "GB"}}}],
        "jobLocationType": "TELECOMMUTE",
        "employmentType": "Full-time",
        "identifier": {"name": "Ann & Co", "value": 7},
        "baseSalary": {"currency": "GBP", "value": {"minValue": 20, "maxValue": "25", "unitText": "hour"}},
        "datePosted": "2026-03-04",
    }
    assert record_of(script(job), "JobPosting") == {
        "name": "Taster",
        "title": "Taster",
        "description": "Taste. Report.",
        "company": "Ann & Co",
        "address": "Leeds, GB",
        "city": "Leeds",
        "country": "GB",
        "locations": ["Leeds, GB"],
        "remote": True,
        "salary_min": 20,
        "salary_max": 25,
        "salary_currency": "GBP",
        "salary_unit": "HOUR",
        "employment_types": ["FULL_TIME"],
        "identifier": "7",
        "date_posted": "2026-03-04",
    }


def test_an_event_whose_cheapest_ticket_is_free():
    event = {
        "@type": "FoodEvent",
        "name": "Tasting",
        "startDate": "2026-03-04T19:30-05:00",
        "endDate": "2026-03-05",
        "eventStatus": "https://schema.org/EventCancelled",
        "location": [{"@type": "VirtualLocation", "url": "/live"}, {"name": "Hall", "address": "1 High St"}],
        "offers": [{"price": 0, "priceCurrency": "USD"}, {"price": 10, "priceCurrency": "USD"}],
    }
    assert record_of(script(event), "Event") == {
        "name": "Tasting",
        "status": "Cancelled",
        "venue": "Hall",
        "address": "1 High St",
        "end_date": "2026-03-05",
        "start_date": "2026-03-04",
        "start_time": "19:30",
        "starts_at": "2026-03-05T00:30:00Z",
        "price": 0,
        "high_price": 10,
        "currency": "USD",
    }


KEYS = st.sampled_from(
    [
        "@id",
        "@type",
        "@graph",
        "@value",
        "name",
        "url",
        "offers",
        "price",
        "hasVariant",
        "priceSpecification",
        "author",
        "image",
        "startDate",
        "location",
        "address",
        "totalTime",
        "prepTime",
        "cookTime",
        "recipeInstructions",
        "itemListElement",
        "baseSalary",
        "value",
        "mainEntity",
    ]
)
JUNK = st.recursive(
    st.sampled_from(
        [None, True, 0, 1e300, "", "#a", "//", "PT1M", "Product", "5", "<", "2026-03-04T10:00", "http://["]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.dictionaries(KEYS, JUNK, max_size=6),
    st.sampled_from(["Product", "Recipe", "Article", "JobPosting", "Event"]),
)
def test_malformed_markup_gives_a_row_or_a_reason(node, type):
    result = result_of(script(node | {"@type": type}), type)
    assert len(result.rows) == (0 if result.reason else 1)
