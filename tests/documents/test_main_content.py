import json
import math
import random

import pytest

from pagelake.extraction.documents.choice import choose
from pagelake.extraction.documents.forest import Forest
from pagelake.extraction.documents.layout import Layout
from pagelake.extraction.documents.main_content import MODEL_FILE, trained_forest
from pagelake.extraction.documents.outline import outline_of
from tests.support.documents import main_content, page_with, prose, whole


def links(*names):
    return "<ul>" + "".join(f'<li><a href="/{name}">{name}</a></li>' for name in names) + "</ul>"


TOP = f"""<div class="cookie-banner"><p>JUNK We use cookies to improve your experience. By staying, you agree
to our privacy policy.</p><button>JUNK Accept</button></div><a class="skip" href="#c">Skip to content</a>
<header><a href="/"><img src="/JUNK.png" alt="logo"></a>
<nav>{links("JUNK-home", "JUNK-shop")}</nav></header>"""
BOTTOM = f"""<aside><h3>JUNK Popular</h3>{links("JUNK-one", "JUNK-two", "JUNK-three")}</aside>
<div class="newsletter"><h3>JUNK Stay in touch</h3><p>JUNK Subscribe and hear from us every week.</p></div>
<footer><p>JUNK © Example. All rights reserved.</p>{links("JUNK-terms")}</footer>"""
BARE_TOP = f'<div id="top">{links(*(f"JUNK-{n}" for n in range(9)))}</div>'
BARE_BOTTOM = (
    f"<div>{links('JUNK-about', 'JUNK-jobs', 'JUNK-press')}<p>JUNK © Example. All rights reserved.</div>"
)


def cards(count):
    return "".join(
        f'<div class="card"><h3><a href="/p/{n}">Walnut chair {n}</a></h3>'
        f'<span class="price">${n}9.00</span></div>'
        for n in range(count)
    )


CONTENT = {
    "short": "<h1>Bread</h1><p>Closed on Mondays.</p>",
    "article": "<h1>Bread</h1>" + "".join(f"<h2>Part {n}</h2><p>{prose(n)}</p>" for n in range(6)),
    "manual": f"""<h1>Bread</h1><p>{prose("ovens")}</p><section id="cookies"><h2>Cookies</h2><pre>bake()</pre>
        <table><tr><th>Name<th>Default<tr><td>heat<td>220</table></section><p>{prose("flour", 20)}</p>
        <aside class="footnote"><p>Or rye.</p></aside><h2>See also</h2>{links("knead", "prove")}""",
    "product": f"""<div class="product"><h1>Bread</h1><p class="price">$4.00</p><p>{prose("crust", 2)}</p>
        <ul><li>800 g<li>Sliced</ul></div>""",
    "listing": f'<h1>Bread</h1><div class="grid">{cards(24)}</div>',
    "thread": "<h1>Bread</h1>"
    + "".join(f'<div class="post"><div class="message"><p>{prose(n, 2)}</p></div></div>' for n in range(8)),
    "restaurant": '<h1>Bread</h1><div class="menu"><h2>Lunch</h2><p>Soup 4.50</p><p>Stew 7.00</p></div>',
    "chinese": "<h1>面包</h1>"
    + "".join(f"<p>第{n}步，{'把面粉和水混合，静置三十分钟。' * 5}</p>" for n in range(9)),
}


@pytest.mark.parametrize("kind", CONTENT)
def test_a_clean_main_comes_out_whole_and_alone(kind):
    page = f"<title>Bread | Example</title>{TOP}<main>{CONTENT[kind]}</main>{BOTTOM}"
    assert main_content(page) == whole(CONTENT[kind])


@pytest.mark.parametrize("kind", CONTENT)
def test_content_is_found_with_no_main_landmark(kind):
    page = f"<title>Bread | Example</title>{TOP}<div>{CONTENT[kind]}</div>{BOTTOM}"
    assert main_content(page) == whole(CONTENT[kind])


@pytest.mark.parametrize("kind", ["article", "manual", "product", "thread", "chinese"])
def test_content_is_found_with_no_telling_tag_or_class(kind):
    page = f"<title>Bread | Example</title>{BARE_TOP}<div>{CONTENT[kind]}</div>{BARE_BOTTOM}"
    assert main_content(page) == whole(CONTENT[kind])


@pytest.mark.parametrize("kind", CONTENT)
def test_a_page_that_is_all_content_comes_out_whole(kind):
    assert main_content(CONTENT[kind]) == whole(CONTENT[kind])


@pytest.mark.parametrize("kind", ["short", "article"])
@pytest.mark.parametrize(
    "clutter",
    [
        f'<div class="pagination">{links("1", "2", "3")}</div>',
        '<p><a href="?p=1">1</a> | <a href="?p=2">2</a> | 3 <a href="?p=2">Weiter »</a></p>',
        '<div><a href="?p=1">« Previous</a></div><div>Page 2 of 9</div>',
        '<div class="carousel"><button>‹</button><a href="#c">Next slide</a><span>● ○ ○</span></div>',
        f'<div class="share-buttons">Share this {links("mail", "post")}</div>',
        '<ol class="breadcrumb"><li><a href="/">Home</a><li>Bread</ol>',
        f'<section class="related-posts"><h2>Related</h2>{links("Cake", "Buns")}</section>',
        '<div class="ad-slot">Buy one and get one free, this week only.</div><a href="#">Back to top</a>',
        '<div><a href="#c">Previous</a><a href="#c">Next</a><span>1 / 3</span></div><div>Pause</div>',
        "<p>Showing 1–10 of 50 results</p><p>1 2 3 … 9</p><p>Weiter</p>",
        '<h3 id="share"><img src="/icon.png"></h3>',
        f'<div class="sub-menu">{links("Cakes", "Buns")}</div>',
        "<h2>Empty</h2><div> </div><h2>Also empty</h2><h3>Within</h3>",
        '<div style="display: none">Thanks for your vote!</div><dialog>Sign in</dialog>',
    ],
)
def test_controls_and_banners_inside_main_are_dropped(kind, clutter):
    assert main_content(f"<main>{CONTENT[kind]}{clutter}</main>") == whole(CONTENT[kind])


def test_a_repeated_section_or_paragraph_is_written_once():
    section = f"<h2>Offer</h2><p>Half price.</p><p>{prose('offers')}</p>"
    once = f"<h1>Shop</h1>{section}<h2>Hours</h2><p>{prose('hours')}</p>"
    assert main_content(f"<main>{once}<p>{prose('hours')}</p>{section}</main>") == whole(once)


def test_text_that_repeats_for_a_reason_stays():
    entry = "<h2>{}</h2><h3>Returns</h3><p>Nothing, but it fails if the file is closed.</p><pre>f()</pre>"
    source = f"<h1>Files</h1>{entry.format('read')}{entry.format('write')}<pre>f()</pre><ul><li>1<li>2</ul>"
    assert main_content(f"<main>{source}</main>") == whole(source)


def test_a_quotation_of_an_earlier_post_is_a_repeat():
    thread = (
        f"<h1>Rye</h1><p>{prose('rye')}</p><blockquote>{prose('a book', 1)}</blockquote>{{}}<p>Agreed.</p>"
    )
    echo = f"<blockquote>{prose('rye', 2)}</blockquote>"
    assert main_content(f"<main>{thread.format(echo)}</main>") == whole(thread.format(""))


def test_a_generated_manual_keeps_every_heading_and_table():
    source = f"""<h1>Matrix</h1><p>{prose("matrices")}</p><pre>m()</pre>
        <table><tr><td colspan=2><h2>Members</h2><tr><td>int<td>rows<tr><td>int<td>cols</table>
        <div class="cookie-table"><h2>Cookies set</h2><table><tr><th>Name<th>Use<tr><td>a<td>b</table></div>
        <h2 class=group>Functions</h2><h2 class=member>sum(axis)</h2><h2 class=member>sum()</h2>
        <p>{prose("sums")}</p>"""
    assert main_content(f"<main>{source}</main>") == whole(source)


def test_closed_tabs_and_accordions_are_content():
    markdown = main_content(
        """<main><h1>Help</h1><button aria-expanded=false>Can I return it?</button>
        <div class="accordion-body" hidden>Within a month.</div>
        <div role=tabpanel hidden><pre>npm i</pre></div>"""
    )
    assert markdown == "# Help\n\nCan I return it?\n\nWithin a month.\n\n```\nnpm i\n```"


@pytest.mark.parametrize("wrapper", ["<noscript>{}</noscript>", '<div style="display:none">{}</div>'])
def test_a_page_that_waits_hidden_for_a_script_is_read(wrapper):
    assert main_content("<div>Loading</div>" + wrapper.format(CONTENT["article"])) == whole(
        CONTENT["article"]
    )


def test_a_page_that_is_only_a_menu_is_kept():
    assert main_content(f"<nav>{links('a')}</nav>") == "- [a](https://example.com/a)"


def test_a_table_of_contents_that_is_all_of_main_is_kept():
    assert main_content(f"{TOP}<main><h1>Map</h1><nav>{links('a')}</nav></main>{BOTTOM}") == (
        "# Map\n\n- [a](https://example.com/a)"
    )


@pytest.mark.parametrize("name", ["with-ads sidebar", "paywall", "related"])
def test_a_misleading_class_does_not_cost_the_article(name):
    body = "".join(f"<p>{prose(n)}</p>" for n in range(8))
    page = f'{TOP}<div><h1>Bread</h1><p>{prose("lead")}</p><div class="{name}">{body}</div></div>{BOTTOM}'
    assert whole(body) in main_content(page)


def test_an_empty_section_with_a_permalink_stays():
    source = '<h1>T</h1><p>a</p><h2>To do<a class="headerlink" href="#to-do">¶</a></h2><h2>B</h2><p>b</p>'
    assert "## To do" in main_content(source)


@pytest.mark.parametrize(
    ("heading", "stays"), [("8.1.4. Types", True), ("A.2 Types", True), ("4.5 / 5", False)]
)
def test_a_numbered_heading_stays_though_a_note_of_its_rank_follows(heading, stays):
    source = f"<h1>T</h1><p>a</p><h3>{heading}</h3><div><h3>Note</h3><p>b</p></div>"
    assert (heading in main_content(source)) == stays


def dropped_if_unlikely(source, start):
    """The texts that are dropped when the model is sure of all but those from `start` on."""
    layout = Layout(outline_of([page_with(source).document], furniture=False), "")
    texts = [unit.text for unit in layout.units]
    kept = choose(layout, [0.99 if at < texts.index(start) else 0.01 for at in range(len(texts))])
    return [text for text, keep in zip(texts, kept, strict=True) if not keep]


@pytest.mark.parametrize(("explanation", "dropped"), [(prose("a term"), []), ("2 kg", ["See also", "yeast"])])
def test_a_glossary_is_a_manual_and_a_list_of_values_is_not(explanation, dropped):
    terms = "".join(f"<dt>Term {n}<dd>{explanation}" for n in range(12))
    source = f"<h1>Terms</h1><p>{prose('terms', 30)}</p><dl>{terms}</dl><h2>See also</h2>{links('yeast')}"
    assert dropped_if_unlikely(source, "See also") == dropped


@pytest.mark.parametrize(("name", "dropped"), [("toc", []), ("other", ["Start Use"])])
def test_a_title_page_keeps_its_table_of_contents(name, dropped):
    source = f"<div><h1>Guide</h1><p>Release 3</p></div><div class={name}>{links('Start', 'Use')}</div>"
    assert dropped_if_unlikely(source, "Start Use") == dropped


def test_stray_text_beside_a_main_landmark_is_left_out():
    source = f"<div>Winter sale now on.</div><main>{CONTENT['short']}</main><p>{prose('us', 2)}</p>"
    assert main_content(source) == whole(CONTENT["short"])


def test_a_few_words_between_a_header_and_a_footer_are_content():
    assert main_content(f"{TOP}<div>Back at two.</div>{BOTTOM}<script></script>") == "Back at two."


@pytest.mark.parametrize(
    ("opening", "expected"), [(prose("bread", 40), 0), ("Just asking.", 30)], ids=["article", "thread"]
)
def test_doubtful_comments_go_from_under_an_article_and_stay_in_a_thread(opening, expected):
    comments = "".join(f'<div class="comment"><p>{prose(n, 3)}</p></div>' for n in range(30))
    page = page_with(f"<div><h1>Rye</h1><p>{opening}</p></div><div>{comments}</div>")
    kept = choose(Layout(outline_of([page.document], furniture=False), "Rye"), [0.95] * 2 + [0.7] * 30)
    assert (kept[:2], sum(kept[2:])) == ([True, True], expected)


@pytest.mark.parametrize("name", ["newsletter", "promo", "share", "modal"])
def test_an_appeal_goes_from_a_small_page_however_sure_the_model_is(name):
    page = page_with(f'<h1>Rye</h1><p>Closed today.</p><p class="{name}">Hear from us every week.</p>')
    layout = Layout(outline_of([page.document], furniture=False), "Rye")
    assert choose(layout, [0.99] * 3) == [True, True, False]


@pytest.mark.parametrize("count", [1, 2, 201])
def test_the_forest_agrees_with_walking_each_tree_for_each_unit(count):
    model = json.loads(MODEL_FILE.read_bytes())
    chance = random.Random(1)
    limits = [256 if name.endswith("bits") else chance.choice([16, 48, 128]) for name in model["columns"]]
    columns = [bytes(chance.randrange(limit) for _ in range(count)) for limit in limits]

    def points(node, unit):
        if not node:
            return 0
        column, value = model["tests"][node[0]]
        cell = columns[column][unit]
        passes = cell & value if model["columns"][column].endswith("bits") else cell > value
        return node[1] + points(node[2], unit) if passes else points(node[3], unit)

    totals = [model["bias"] + sum(points(tree, unit) for tree in model["trees"]) for unit in range(count)]
    expected = [1 / (1 + math.exp(-total / model["points per logit"])) for total in totals]
    assert trained_forest().chances(columns) == pytest.approx(expected)


def test_a_model_for_other_features_is_refused():
    with pytest.raises(ValueError, match="train it again"):
        Forest(json.loads(MODEL_FILE.read_bytes()), ["size"])
