"""What an element's tag, role, class and id say about its purpose, as bits. No word here names a site."""

import re
from functools import lru_cache

_WORDS = {
    "main": "main maincontent primary",
    "content": "content contents body text prose richtext rte wysiwyg markdown copy",
    "article": "article entry post story blog hentry news",
    "manual": "doc docs document documentation reference api admonition callout note highlight code example",
    "product": "product products pdp price prices pricing sku",
    "detail": "description desc detail details spec specs specification specifications feature features"
    " overview summary intro excerpt lead subtitle info",
    "card": "card cards tile tiles item items teaser result results listing",
    "grid": "grid list collection category catalog archive feed",
    "thread": "message thread topic reply answer question forum discussion",
    "comment": "comment comments commentlist respond replies",
    "review": "review reviews rating ratings testimonial testimonials stars",
    "panel": "accordion faq faqs tab tabs tabpanel collapse collapsible expandable panel",
    "title": "title heading headline hero",
    "caption": "caption figcaption credit figure image photo gallery video media player",
    "byline": "author byline bio meta date time published posted avatar user username profile"
    " signature stats",
    "tags": "tags tag categories badge badges label labels",
    "header": "header masthead topbar banner announcement top",
    "footer": "footer copyright colophon legal disclaimer disclosure bottom",
    "menu": "nav navbar navigation menu menus submenu megamenu dropdown drawer offcanvas",
    "toc": "toc",
    "aside": "aside sidebar side rail widget widgets secondary complementary",
    "related": "related recommended recommendations recommendation similar popular trending recent"
    " latest upsell upsells more also recirc",
    "share": "share sharing social follow",
    "promo": "ad ads advert advertisement advertising sponsor sponsored promo promotion",
    "signup": "newsletter subscribe subscription signup login signin register optin paywall",
    "action": "cta btn button buttons action actions toolbar tools controls vote feedback helpful",
    "form": "form search contact input field",
    "filter": "filter filters facet facets sort sorting refinement refinements",
    "cart": "cart minicart basket checkout wishlist shipping delivery",
    "consent": "cookie cookies consent gdpr",
    "popup": "modal popup popover overlay dialog lightbox tooltip toast",
    "pager": "pagination pager paging paginator pagenav breadcrumb breadcrumbs dots indicators"
    " arrows prev next",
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

NAMES = (*_WORDS, *(f"<{tag}>" for tag in _TAGS))
BIT = {name: 1 << index for index, name in enumerate(NAMES)}
OF_TAG = {tag: BIT[f"<{tag}>"] for tag in _TAGS} | {"details": BIT["panel"], "figcaption": BIT["caption"]}
OF_ROLE = {
    "main": BIT["<main>"],
    "article": BIT["<article>"],
    "banner": BIT["<header>"],
    "contentinfo": BIT["<footer>"],
    "complementary": BIT["<aside>"],
    "form": BIT["<form>"],
    "tabpanel": BIT["panel"],
}

_OF_WORD = {word: BIT[name] for name, words in _WORDS.items() for word in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# These describe a state, the layout around, the post's own topics or a utility style, not the element.
_NOT_A_NAME = re.compile(
    r"(?:has|no|with|without|is|not|tag|category|text|items|top|bottom|overflow)-|.*[:\[]"
)


def bits(names: str) -> int:
    return sum(BIT[name] for name in names.split())


@lru_cache(maxsize=8192)
def of_names(names: str) -> int:
    """The hints in a `class` or `id` attribute."""
    found = 0
    for name in names.split():
        found |= _of_name(name)
    return found


@lru_cache(maxsize=16384)
def _of_name(name: str) -> int:
    found = 0
    if not _NOT_A_NAME.match(name):
        for word in _WORD.findall(name):
            found |= _OF_WORD.get(word.lower(), 0)
    return found
