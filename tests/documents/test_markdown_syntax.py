import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from pagelake.extraction.documents.convert import to_markdown
from pagelake.extraction.outcome import ExtractionError
from tests.support.documents import page_with, whole

COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])

INLINE = {
    "<p>a<b> b </b>c<i></i>d": "a **b** cd",
    "<p><b>a</b><b>b</b> <em><strong>c</strong></em> <del>d</del>": "**ab** ***c*** ~~d~~",
    "<p><b>Note:</b>text": "Note:text",
    "<p>snake_case, a < b, R&amp;D, 2 * 3, _x_, &lt;div&gt;": (
        r"snake_case, a < b, R&D, 2 \* 3, \_x\_, \<div>"
    ),
    "<p>1. not a list<p># not a heading<p>- no<p>---": (
        "1\\. not a list\n\n\\# not a heading\n\n\\- no\n\n\\---"
    ),
    "<p><code>a`b</code> <code>*x* <b>y</b></code>": "`` a`b `` `*x* y`",
    "<p>one<br>two<br><br>three<br>": "one  \ntwo\n\nthree",
    "<p>10<sup>2</sup> m<sup>n+1</sup> 1<sup>st</sup> H<sub>2</sub>O": "10^2 m^(n+1) 1st H2O",
    "<p>un<span class=x>believ</span><span class=y>able</span>": "unbelievable",
    "<p><span class=brand>Acme</span><span class=name>Kettle</span>": "Acme Kettle",
    "<p>a<script>x</script>b<svg><text>icon</text></svg>c<span hidden>no</span>": "ab c",
    "<p>Price<span class=sr-only> for readers</span>": "Price",
    '<p><math alttext="x^2"><mi>x</mi></math> and <script type="math/tex">a_1</script>': "$x^2$ and $a_1$",
    "<h2><b>Set</b><br>up<a class=headerlink href=#s>¶</a></h2>": "## Set up",
    "<h2><a href=#s>Title</a> <a href=#s>#</a></h2><h3><div>Wrapped</div></h3>": "## Title\n\n### Wrapped",
    "<x-card><template shadowrootmode=open><p>In <slot></slot></p></template>light</x-card>": "In light",
    **{
        f"<{host}><template shadowrootmode=open>In <slot></slot></template></{host}>": "In"
        for host in ("div", "p", "span", "section")
    },
    "<blockquote><template shadowrootmode=open>In</template></blockquote>": "> In",
    "<x-card><template shadowrootmode=open><p hidden>no</p><p>yes</p></template></x-card>": "yes",
    '<p style="DISPLAY: None">no<p style="text-decoration: none">yes': "yes",
    "<div role=heading aria-level=3>A <b>b</b></div><span role=heading>C</span>d": "### A b\n\n## C\n\nd",
}
LINKS = {
    '<a href=" ../a b(1) ">x [y]</a>': r"[x \[y\]](https://example.com/a%20b\(1\))",
    '<a href="JavaScript:go()">run</a> <a href="#">top</a> <a name=n>plain</a>': "run top plain",
    '<a href="mailto:a@b.example">mail</a><a href="//c.example">c</a>': (
        "[mail](mailto:a@b.example) [c](https://c.example/)"
    ),
    "<p>Go!<a href=/x>now</a>": r"Go\![now](https://example.com/x)",
    "<a href=/p><h3>Pump</h3><p>Quiet</p></a>": "### [Pump](https://example.com/p)\n\nQuiet",
    "<a href=/big><img src=s.png alt=S></a>": (
        "[![S](https://example.com/guide/s.png)](https://example.com/big)"
    ),
    '<base href="/v2/"><a href="a?x=1&copy=2">a</a>': "[a](https://example.com/v2/a?x=1&copy=2)",
}
IMAGES = [
    '<img alt=A src="/grey.gif" data-srcset="/real.jpg 2x">',
    '<img alt=A src="data:," data-src="/real.jpg" width=1 height=1>',
    '<img alt=A data-echo="/real.jpg">',
    '<amp-img alt=A src="/real.jpg"></amp-img>',
    '<noscript><img alt=A src="/real.jpg"></noscript><noscript><img src="/track.gif"></noscript>',
    '<img alt=B src="data:,"><img alt=A src="data:,"><noscript><img alt=A src="/real.jpg"></noscript>',
    '<img alt=A src="data:image/gif;base64,R0" data-lazy-src="/real.jpg">',
    '<img alt=A src="/img/spinner.gif" data-original="/real.jpg">',
    '<img alt=A data-srcset="/small.jpg 480w, /real.jpg 1200w">',
    '<img alt=A src="/img/placeholder.png" srcset="/small.jpg 1x,/real.jpg 2x">',
    '<img alt=A src="data:," srcset="/small.jpg 1.5x, /real.jpg 2x">',
    '<picture><source srcset="/real.jpg"><img alt=A src="data:,"></picture>',
    '<img alt=A src="data:,"><noscript><img alt=A src="/real.jpg"></noscript>',
    '<img alt=A data-src="/real.jpg"><noscript><img alt=A src="/real.jpg"></noscript>',
    '<noscript><img alt=A src="/real.jpg"></noscript><img alt=A src="data:,">',
    '<img alt=A src="/real.jpg"><img src="/track.gif" width=1 height=1><img src="data:image/png;base64,AA">',
]
LISTS = {
    "<ol start=9><li>a<li>b<ul><li>c</ul><li value=20>d</ol>": "9. a\n10. b\n    - c\n20. d",
    "<ul><li><input type=checkbox disabled checked> a<li><p><input type=checkbox disabled>b</ul>": (
        "- [x] a\n- [ ] b"
    ),
    "<ul><li><input type=checkbox checked> a<li><input type=radio disabled>b</ul>": "- a\n- b",
    "<ol reversed><li>a<li>b</ol>": "2. a\n1. b",
    "<ol><li>a</li><ol><li>b</li></ol><li>c</li></ol>": "1. a\n   1. b\n2. c",
    "<ul><li>a</li><li><ul><li>b</li></ul></li></ul>": "- a\n  - b",
    "<ul><li>a</li><div><ul><li>b</li></ul></div></ul>": "- a\n  - b",
    "<ul><li><p>a</p><pre>x\n\n y</pre><li>b</ul>": "- a\n\n  ```\n  x\n\n   y\n  ```\n- b",
    "<blockquote><p>a<ul><li>b</ul><blockquote>c</blockquote></blockquote>": "> a\n>\n> - b\n>\n> > c",
    "<dl><dt>term<dd>meaning</dl>": "term\n\nmeaning",
}
CODE = {
    '<pre><code class="hljs ruby">x</code></pre><pre lang=go>y</pre>': "```ruby\nx\n```\n\n```go\ny\n```",
    '<div class="shell"><pre class=wide lang=en>x</pre></div>': "```\nx\n```",
    '<figure class="highlight js"><table><tr><td><pre>x</pre></table></figure>': "```js\nx\n```",
    '<pre class="lang-js">a *b*\n\t&lt;c&gt;\n</pre>': "```js\na *b*\n\t<c>\n```",
    '<div class="highlight-python"><div><pre>x</pre></div></div>': "```python\nx\n```",
    '<pre data-language="Go"><code>a<br>&nbsp;&nbsp;b<button>Copy</button></code></pre>': (
        "```go\na\n  b\n```"
    ),
    "<pre>```\nx\n```</pre>": "````\n```\nx\n```\n````",
    "<pre><span class=line>a</span><span class=line></span><span class=line> b</span></pre>": (
        "```\na\n\n b\n```"
    ),
    "<pre><span class=line>a</span>\n<span class=line></span>\n<span class=line>b</span></pre>": (
        "```\na\n\nb\n```"
    ),
    "<pre><div>a</div><div><br></div><div>b</div></pre>": "```\na\n\nb\n```",
    "<pre><span class=linenos>1</span>a\n<span class=linenos>2</span>b</pre>": "```\na\nb\n```",
    "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>": "```\na\nb\n```",
    "<table><tr><td class=gutter><pre>1\n2</pre><td class=code><pre>a\nb</pre></table>": "```\na\nb\n```",
    "<div class=fragment><div class=line>a</div>\n<div class=line> b</div></div>": "```\na\n b\n```",
    '<code class="language-sh" style="white-space:pre">a\n  b</code>': "```sh\na\n  b\n```",
}
TABLES = {
    "<tr><td colspan=2><h2>One</h2><tr><td>int<td>a": "## One\n\n|  |  |\n| --- | --- |\n| int | a |",
    "<tr><td colspan=2><h2>Members</h2><tr><td>int<td>a<tr><td>bool<td>b": (
        "## Members\n\n|  |  |\n| --- | --- |\n| int | a |\n| bool | b |"
    ),
    "<tr><th>Example<th>Output<tr><td><pre>a\nb\nc\nd\ne</pre><td><pre>5</pre>": (
        "Example\n\n```\na\nb\nc\nd\ne\n```\n\nOutput\n\n```\n5\n```"
    ),
    "<tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2": "| A | B |\n| --- | --- |\n| x | 1 |\n| x | 2 |",
    "<tr><th colspan=2>A<th>B<tr><td>1<td><td>3": "| A | A | B |\n| --- | --- | --- |\n| 1 |  | 3 |",
    "<tr><th>A<th>B<tr><td colspan=100>all<tr><td>1": "| A | B |\n| --- | --- |\n| all |  |\n| 1 |  |",
    "<caption>C</caption><tr><th>k<td>v<tr><th>l<td>w": "C\n\n|  |  |\n| --- | --- |\n| k | v |\n| l | w |",
    "<tr><th>A<th>B<tr><td><code>a|b</code><td><ul><li>x<li>y</ul>": (
        "| A | B |\n| --- | --- |\n| `a\\|b` | - x<br>- y |"
    ),
    "<tr><th>A<th>B<tr><td><table><tr><td>x<td>y</table><td>z": "| A | B |\n| --- | --- |\n| x<br>y | z |",
    "<tr><th>A<th>B<th>C<tr><td>1<td hidden>no<td>2<td>3": (
        "| A | B | C |\n| --- | --- | --- |\n| 1 | 2 | 3 |"
    ),
    "<tr><td><h1>Title</h1><p>Text<td>Side": "# Title\n\nText\n\nSide",
    "<tr><td>const<td>int": "const int",
}


@pytest.mark.parametrize("source", [*INLINE, *LINKS, *LISTS, *CODE])
def test_markup_becomes_its_markdown(source):
    assert whole(source) == (INLINE | LINKS | LISTS | CODE)[source]


@pytest.mark.parametrize("rows", TABLES)
def test_a_table_keeps_its_columns(rows):
    assert whole(f"<table>{rows}</table>") == TABLES[rows]


@pytest.mark.parametrize("tag", ["span", "div"])
def test_an_empty_cell_that_is_one_by_its_role_keeps_its_column(tag):
    def row(role, *texts):
        return f"<div role=row>{''.join(f'<{tag} role={role}>{text}</{tag}>' for text in texts)}</div>"

    source = f"<div role=table>{row('columnheader', '', 'Free', 'Pro')}{row('cell', 'SSO', '', 'yes')}</div>"
    assert whole(source) == "|  | Free | Pro |\n| --- | --- | --- |\n| SSO |  | yes |"


def test_a_table_made_of_roles_is_a_table():
    row = "<div role=row><span role={0}>{1}</span><span role={0}>{2}</span></div>"
    source = f"<div role=table>{row.format('columnheader', 'A', 'B')}{row.format('cell', 'x', 'y')}</div>"
    assert whole(source) == "| A | B |\n| --- | --- |\n| x | y |"


@pytest.mark.parametrize("source", IMAGES)
def test_an_image_points_once_at_its_real_address(source):
    assert whole(f"<p>Look {source}") == "Look ![A](https://example.com/real.jpg)"


def test_skipped_tags_leave_the_words_around_them_apart():
    source = "<div>one<aside>no</aside>two<button>no</button>three<sup>1</sup>, four</div>"
    assert whole(source, skip_tags=["aside", "button", "sup"]) == "one\n\ntwo three, four"


def test_a_region_is_every_match_once():
    source = "<p>out</p><div class=a>one<div class=a>two</div></div><p>out</p><span class=a>three</span>"
    assert whole(source, content_xpath="//*[@class='a']") == "one\n\ntwo\n\nthree"


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ("<title>x</title><script>app()</script><div id=root></div>", {}, "no text to read"),
        ("<nav>Home</nav><div></div><footer>Ours</footer><script></script>", {}, "besides its menus"),
        ("<div id=root>Loading...</div>", {}, "only notices and controls"),
        ("<div role=table>Loading...</div>", {}, "only notices and controls"),
        ("<p>Please enable JavaScript to continue.</p>", {}, "only notices and controls"),
        ("<a href=#main>Skip to content</a><main id=main></main>", {}, "only notices and controls"),
        ("<div class=cookie-bar><p>We use cookies.</p></div><div></div>", {}, "only notices and controls"),
        ("<div class=cookie-bar><p>We use cookies.</p></div><main></main>", {}, "besides its menus"),
        (
            "<div hidden><h1>Shop</h1><a href=#q>Search</a></div><footer>Ours</footer>",
            {},
            "besides its menus",
        ),
        ("<p>text</p>", {"content_xpath": "//main"}, "//main matches no element"),
        ("<main> </main><p>text</p>", {"content_xpath": "//main"}, "no text to read"),
    ],
)
def test_nothing_to_read_is_a_failure_with_its_reason(source, options, reason):
    with pytest.raises(ExtractionError, match=reason):
        to_markdown(page_with(source), **options)


def test_json_and_plain_text_are_not_read_as_html():
    assert (
        to_markdown(page_with('{"a": "<b>"}', content_type="application/json"))
        == '```json\n{"a": "<b>"}\n```'
    )
    assert to_markdown(page_with("# A\n\n<b>", content_type="text/markdown")) == "# A\n\n<b>"


def test_the_shared_tree_is_left_as_it_was():
    page = page_with("<nav>n</nav><main><h1>T</h1><p><a href=x>a</a><img data-src=i></main>")
    before = page.document.html
    to_markdown(page, skip_tags=["a"])
    assert page.document.html == before


@pytest.mark.parametrize(
    "opening",
    ["<div>", "<ul><li>w ", "<blockquote>w ", "<b><i>w ", "<table><tr><td>w ", "<pre><span>", "<x-y>"],
)
def test_very_deep_pages_give_output_in_proportion(opening):
    markdown = to_markdown(page_with(opening * 3000 + "end"))
    assert "end" in markdown
    assert len(markdown) < 100 * 3000


SHAPES = [
    *("<table>", "</table>", "<tr>", "<td>", "<th>", "<caption>", "<ul><li>", "</ul>", "<div>", "</div>"),
    *("<h2>h</h2>", "<pre>a\nb\nc\nd\ne</pre>", "<p>text", "<img src=i>", "<blockquote>", "<a href=x>link"),
    *("<div role=table>", "<div role=row>", "<span role=cell>", "<div role=heading>"),
]


@given(st.lists(st.sampled_from(SHAPES), max_size=30))
def test_any_nesting_of_structures_is_read_without_loss(shapes):
    page = page_with(f"<h1>T</h1>{''.join(shapes)}")
    assert to_markdown(page).startswith("# T")
    assert to_markdown(page, main=False).count("text") >= "".join(shapes).count("text")


def test_a_long_column_name_is_not_repeated_for_each_program():
    rows = f"<tr><th><a href=/{'a' * 5000}>a</a><th>b" + "<tr><td><pre>a\nb\nc\nd\ne</pre><td>x" * 100
    assert whole(f"<table>{rows}</table>").count("a" * 5000) == 1


def test_spans_cannot_multiply_a_table():
    rows = "<tr><th>a<th>b" + "<tr><td colspan=1000 rowspan=1000>x<td>y" * 500
    assert len(whole(f"<table>{rows}</table>")) < 20_000


PIECES = st.sampled_from([*"ab1 *_`[]()<>&!#-+.|\\~=:", "&amp;", "http://x"])
TEXT = st.lists(PIECES, max_size=6).map(lambda pieces: html.escape("".join(pieces)))
TAGS = st.sampled_from(["b", "em", "code", "del", "span", "a href=/x"])
PHRASES = st.recursive(
    TEXT,
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag.split()[0]}>", TAGS, st.lists(inner, max_size=3)
    ),
    max_leaves=6,
)
HOLDERS = st.sampled_from(["<p>", "<h2>", "<ul><li>", "<blockquote>", "<table><tr><th><th><tr><td>"])


@given(HOLDERS, st.lists(PHRASES, min_size=1, max_size=4))
def test_a_commonmark_parser_reads_back_the_text_of_the_page(holder, phrases):
    source = f"{holder}{''.join(phrases)} z"
    rendered = COMMONMARK.render(whole(source))
    assert "".join(LexborHTMLParser(rendered).body.text().split()) == "".join(
        LexborHTMLParser(source).body.text().split()
    )
