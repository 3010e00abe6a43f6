import pytest

from tests.support.maps import value


@pytest.mark.parametrize(
    "body",
    [
        "<p>ISBN: 978 1</p>",
        "<p>Title: T<br>isbn : 978 1<br>Pages: 3</p>",
        "<p>Title: T | ISBN: 978 1 | Pages: 3</p>",
        "<p>ISBN: <a href=x>978</a> <i>1</i></p><p>more</p>",
        "<p><b>ISBN:</b> 978 1 <b>Pages:</b> 3</p>",
        "<p><b>ISBN</b>: 978 1 <b>Pages</b>: 3</p>",
        "<p><b>ISBN:</b><br>978 1<br><b>Pages:</b><br>3</p>",
        "<p>ISBN:<br>978 1<br>Pages:<br>3</p>",
        "<p>ISBN：978 1</p>",
        "<p><span>ISBN: 978 1</span> <span>Pages: 3</span></p>",
        "<li><span><span class=k>ISBN \u200f : \u200e</span> <span>978 1</span></span></li>",
        "<div><span>ISBN</span><span>978 1</span><span>Pages</span><span>3</span></div>",
        "<div><div>ISBN</div>\n<div>978 1</div></div><div><div>Pages</div><div>3</div></div>",
        "<div><div class=c><b>ISBN</b></div><div class=c>978 1</div></div>",
        "<h3>ISBN</h3><p>978 1</p><h3>Pages</h3><p>3</p>",
        "<div><strong>ISBN</strong><p>978 1</p></div>",
        "<dl><dt>Pages<dd>3<dt>ISBN<dd>978 1</dl>",
        "<dl><div><dt><b>ISBN:</b></dt><dd>978 1</dd></div></dl>",
        "<table><tr><th>Pages<td>3<th>ISBN<td>978 1</table>",
        "<table><tr><td><b>ISBN</b><td>:<td>978 1</table>",
        "<table><tr><th>ISBN<th>Pages<tr><td>978 1<td>3</table>",
        "<table><thead><tr><td colspan=2>Book<td>ISBN<tbody><tr><td>a<td>b<td>978 1</table>",
        "<p>ISBN-10: 0</p><p>Old ISBN: 0</p><p>ISBN: 978 1</p>",
        "<nav><a>ISBN</a> <a>About</a></nav><p><b>ISBN</b> is a number</p><p>ISBN: 978 1</p>",
        "<script>x = 'ISBN: 0'</script><div role=tabpanel hidden><p><b>ISBN:</b> 978 1</p></div>",
        "<table><tr><td>a<td>b<tr><th>ISBN<th>978 1</table>",
        "<div><b>ISBN</b><!-- x --><br><!-- y -->978 1</div>",
    ],
)
def test_the_value_after_a_label_is_found(body):
    assert value(body, label="ISBN") == "978 1"


@pytest.mark.parametrize(
    "body",
    [
        "<p>ISBN:<br>Pages: 3</p>",
        "<p><b>ISBN:</b> <b>Pages:</b> 3</p>",
        "<p>ISBN: | Pages: 3</p>",
        "<ul><li>ISBN:<li>Pages: 3</ul>",
        "<ul><li><b>ISBN:</b><li>In stock</ul>",
        "<p><b>ISBN:</b></p><p><b>Pages:</b> 3</p>",
        "<dl><dt>ISBN<dd><dt>Pages<dd>3</dl>",
        "<dl><dt>ISBN<dt>Pages<dd>3</dl>",
        "<table><tr><th>ISBN<td><tr><th>Pages<td>3</table>",
        "<table><tr><th>ISBN<td><td>3</table>",
        "<table><tr><th>ISBN<th>Pages<td>3</table>",
        "<div><div>ISBN</div><div></div></div><div><div>Pages</div><div>3</div></div>",
        "<div><div>ISBN</div></div><div><div>Pages</div><div>3</div></div>",
        "<div><span class=k>ISBN</span><span class=k>Pages</span><span>3</span></div>",
        "<div><span>ISBN</span><span></span><span>Pages</span><span>3</span></div>",
        "<h3>ISBN</h3><h3>Pages</h3><p>3</p>",
        "<ul><li>ISBN<li>About us</ul>",
        "<select><option>ISBN<option>Title</select>",
        "<p>The ISBN is below.</p><p>3</p>",
    ],
)
def test_a_label_with_no_value_never_borrows_one(body):
    assert value(body, label="ISBN") is None


def test_a_value_may_hold_a_colon():
    assert value("<p><b>Title:</b> <i>Dune: Part Two</i></p>", label="Title") == "Dune: Part Two"
    assert value("<p>Opens: <b>10:30</b></p>", label="Opens") == "10:30"
    assert value("<dl><dt>Title<dd>Dune: Part Two</dl>", label="Title") == "Dune: Part Two"


def test_labels_are_tried_in_order_and_in_any_script():
    assert value("<p>GRÖSSE: 1</p><p>Ціна  товару: 2</p>", label=["Size", "ЦІНА ТОВАРУ:"]) == "2"


def test_all_gives_each_definition_or_the_whole_column():
    assert value("<dl><dt>By<dd>A<dd>B<dt>Year<dd>1</dl>", label="By", all=True) == ["A", "B"]
    table = "<table><tr><th>Size<th>Price<tr><td rowspan=2>S<td>1<tr><td>2</table>"
    assert value(table, label="Price", all=True) == ["1", "2"]


def test_a_selector_or_an_item_bounds_the_search():
    body = "<div id=ad>Price: 1</div><div id=main>Price: 2</div><div><b>Price:</b></div><div>3</div>"
    assert value(body, label="Price", css="#main") == "2"
    assert value(body, root="div", item={"label": "Price"}) == ["1", "2", None, None]
