from pagelake import html
from pagelake.extraction.asking.distil import MAX_CHARACTERS, distil


def skeleton(markup, distiller="skeleton"):
    return distil(html.parse_text(markup), distiller)


def test_look_alike_siblings_that_differ_in_meaning_all_stay():
    names = ["Colour", "Weight", "Height", "Width", "Depth", "Brand", "Origin", "Price"]
    rows = "".join(f"<tr><td class=k>{name}</td><td class=v>{n}.99</td></tr>" for n, name in enumerate(names))
    text = skeleton(f"<table>{rows}</table>")
    assert 'tr{td.k"Colour" td.v"0.99"}' in text
    assert '~{"Price" "7.99"}' in text


def test_siblings_with_names_of_their_own_are_written_out():
    text = skeleton("<p itemprop=a>1</p><p itemprop=b>2</p><p id=x>3</p><p id=y>4</p>")
    assert 'p[itemprop=a]"1" p[itemprop=b]"2" p#x"3" p#y"4"' in text


def test_menus_cards_prose_and_code_are_cut_and_the_clean_distiller_cuts_only_code():
    menu = "".join(f"<li><a href=/c/{n}>Category {n}</a></li>" for n in range(50))
    card = "<div class=card><h2>Card {}</h2><p>{}</p><i>{}</i></div>"
    cards = "".join(card.format(n, "Some words. " * 7, "More words. " * 7) for n in range(50))
    page = f"<style>p{{}}</style><script>code()</script><ul>{menu}</ul>{cards}<p>{'Prose. ' * 100}The end</p>"
    text, clean = skeleton(page), skeleton(page, "clean")
    assert len(text) < len(page) / 10
    assert all(kept in text for kept in ("Category 1", "Card 1", "+48"))
    assert all(kept in clean and kept not in text for kept in ("Category 49", "Card 49", "The end"))
    assert "code()" not in text + clean


def test_values_outside_the_text_stay_in_sight():
    text = skeleton(
        '<meta property=og:price content=9.5><script type=application/ld+json>{"sku": "K-1",}</script>'
        "<time datetime=2026-01-02>Then</time><img class=hero src=/a.jpg><i class='stars four'></i>"
    )
    assert all(
        part in text for part in ("content=9.5", '"sku": "K-1"', "2026-01-02", "/a.jpg", "i.stars.four")
    )


def test_depth_and_size_are_bounded():
    assert "Deep" in skeleton("<span>" * 5000 + "Deep")
    wide = "".join(f"<p class=c{n}>Text</p>" for n in range(20_000))
    assert len(skeleton(wide)) < MAX_CHARACTERS + 100
