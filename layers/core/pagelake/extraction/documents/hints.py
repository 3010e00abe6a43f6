"""What an element's tag, role, class and id say about its purpose, as bits. No word here names a site."""

import re

from pagelake.extraction.documents.code import GUTTER_CLASSES
from pagelake.html import Element

_WORDS = {
    # The first eight often mark where content ends.
    "comment": "comment comments commentlist respond replies",
    "review": "review reviews rating ratings testimonial testimonials stars",
    "related": "related recommended recommendations recommendation similar popular trending recent latest"
    " upsell upsells recirc",
    "share": "share sharing social follow",
    "signup": "newsletter subscribe subscription signup login signin register optin paywall",
    "footer": "footer copyright colophon",
    "tags": "tags tag categories badge badges label labels",
    "pager": "pagination pager paging paginator pagenav breadcrumb breadcrumbs dots indicators arrows prev"
    " next",
    "content": "main maincontent content contents body text prose richtext rte wysiwyg markdown copy",
    "article": "article entry post story blog hentry news",
    "manual": "doc docs document documentation reference api highlight code example",
    "note": "note admonition callout footnote warning tip abstract quote",
    "product": "product products pdp price prices pricing sku",
    "detail": "description desc detail details spec specs specification specifications feature features"
    " overview summary intro excerpt lead subtitle info",
    "card": "card cards tile tiles item items teaser result results listing",
    "grid": "grid list collection category catalog archive feed",
    "thread": "message thread topic reply answer question forum discussion",
    "panel": "accordion faq faqs tab tabs tabbed tabpanel collapse collapsible expandable panel",
    "title": "title heading headline hero",
    "caption": "caption figcaption credit figure image photo gallery video media player",
    "byline": "author byline bio meta date time published posted avatar user username profile signature"
    " stats",
    "header": "header masthead topbar",
    "banner": "banner announcement",
    "legal": "legal disclaimer disclosure terms footnotes",
    "menu": "nav navbar navigation menu menus submenu megamenu dropdown drawer offcanvas",
    "toc": "toc",
    "aside": "aside sidebar rail complementary",
    "widget": "side widget widgets secondary",
    "promo": "ad ads advert advertisement advertising sponsor sponsored promo promotion",
    "action": "cta btn button buttons action actions toolbar tools controls control vote feedback helpful",
    "form": "form search contact input",
    "filter": "filter filters facet facets sort sorting refinement refinements",
    "cart": "cart minicart basket checkout wishlist shipping delivery",
    "consent": "cookie cookies consent gdpr",
    "popup": "modal popup popover overlay dialog lightbox tooltip toast",
    "slider": "carousel slider slide slides slideshow swiper marquee",
    "hidden": "hidden hide invisible mobile clone cloned duplicate",
}
_TAGS = (
    "main",
    "article",
    "section",
    "header",
    "footer",
    "aside",
    "form",
    "figure",
    "blockquote",
    "li",
    "td",
)

NAMES = (*_WORDS, "undisplayed", *(f"<{tag}>" for tag in _TAGS))
BIT = {name: 1 << index for index, name in enumerate(NAMES)}


def bits(names: str) -> int:
    return sum(BIT[name] for name in names.split())


FURNITURE = bits(
    "consent popup signup share related promo footer aside menu pager filter cart <footer> <aside>"
)
LINES = 1 << len(NAMES)
"""Perhaps a code block that is made of an element for each line, with no `pre`."""
PART = LINES << 1
"""A heading or a part of a table by its role alone."""
UNSEEN = PART << 1
"""Text for screen readers alone, icons, line numbers and the marks beside headings."""
ASIDE = bits("aside <aside>")
NEVER_WRAPS = bits("consent <footer>")
"""These describe all that is inside them, even where it is most of the page's text."""

TAG_OF_ROLE = {
    "heading": "h2",
    "table": "table",
    "row": "tr",
    "cell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
OF_TAG = {tag: BIT[f"<{tag}>"] for tag in _TAGS} | {"details": BIT["panel"], "figcaption": BIT["caption"]}
OF_ROLE = {
    "main": BIT["<main>"],
    "article": BIT["<article>"],
    "banner": BIT["<header>"],
    "contentinfo": BIT["<footer>"],
    "complementary": BIT["<aside>"],
    "form": BIT["<form>"],
    **dict.fromkeys(("note", "doc-footnote", "doc-endnotes"), BIT["note"]),
    "tabpanel": BIT["panel"],
    **dict.fromkeys(TAG_OF_ROLE, PART),
}

_OF_WORD = {word.encode(): BIT[name] for name, words in _WORDS.items() for word in words.split()}
_UNSEEN = (
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only skip-link material-icons"
    " material-symbols-outlined katex-html MathJax_Preview headerlink hash-link mw-editsection copybutton"
)
UNSEEN_NAMES = frozenset((*_UNSEEN.split(), *GUTTER_CLASSES))
"""All that matters of an inline element's class, since it makes no box."""
_WHOLE_NAMES = {
    **dict.fromkeys(("hidden", "hide", "d-none"), BIT["undisplayed"]),
    "topic": bits("note thread"),
    **dict.fromkeys(("fragment", "cm-content"), LINES),
    **dict.fromkeys(UNSEEN_NAMES, UNSEEN),
}
_CAPITAL = re.compile(rb"[A-Z](?<=[a-z].)")
_AS_SPACES = bytes.maketrans(b"-_", b"  ")
# A name that starts so gives a state, the layout around, a post's topics or a utility style, not a purpose.
_NO_PURPOSE = frozenset(b"has no with without is not tag category text items overflow language".split())


class _Memo(dict[str, int]):
    """A bounded cache that is read by subscript, which is twice as quick as a call."""

    def __missing__(self, names: str) -> int:
        if len(self) > 20_000:
            self.clear()
        known = self if len(names) < 500 else {}
        found = 0
        for name in names.split():
            if name not in known:
                known[name] = _WHOLE_NAMES.get(name) or _of_words(name)
            if of_name := known[name]:
                found |= of_name
        known[names] = found
        return found


def _of_words(name: str) -> int:
    letters = name.encode(errors="replace")
    if not letters.islower():
        letters = _CAPITAL.sub(rb"-\g<0>", letters).lower()
    words = letters.translate(_AS_SPACES).split()
    found = 0
    if ":" not in name and (len(words) < 2 or words[0] not in _NO_PURPOSE):
        for word in words:
            if word in _OF_WORD:
                found |= _OF_WORD[word]
    return found


OF_NAMES = _Memo()
"""The hints in a `class` or `id` attribute."""


def of_element(element: Element) -> int:
    found = OF_NAMES[element.attr("class") or ""] | OF_NAMES[element.attr("id") or ""]
    return found | OF_TAG.get(element.tag, 0) | OF_ROLE.get(element.attr("role") or "", 0)
