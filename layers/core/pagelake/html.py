"""The one module that touches the HTML library: trees, their text, and selectors over them."""

import codecs
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from operator import methodcaller
from typing import Any

import turbohtml
from turbohtml import Comment as Comment
from turbohtml import Document as Document
from turbohtml import Element as Element
from turbohtml import Node as Node
from turbohtml import Text as Text
from turbohtml.convert import ExpressionError, css_to_xpath

from pagelake import css, xpath

_BLOCK_TAGS = """
    address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol
    optgroup option p plaintext pre search section summary table tbody td tfoot th thead tr ul xmp
"""
_UNSEEN_TAGS = "datalist desc head iframe metadata noembed noframes noscript rp script style template title"

BLOCKS = frozenset(_BLOCK_TAGS.split())
"""Elements whose edges part words."""
UNSEEN = frozenset(_UNSEEN_TAGS.split())
"""Elements whose content a browser does not display."""

MAX_NODES = 6_000_000
MAX_DEPTH = 512
"""As in browsers. The library puts what a deeper element holds beside it."""
_MAX_REOPENED = 16  # the library's own bound
_FORMATTING_TAG = re.compile(rb"<(/?)(?:[bisu]|big|code|em|font|small|strike|strong|tt)[\s/>]", re.IGNORECASE)
_SHAPES_TEXT = BLOCKS | UNSEEN
_FEW_CANDIDATES = 64  # past this, handing them to an XPath costs more than its own walk
_CHARSET = re.compile(r";\s*charset\s*=\s*[\"']?([\w:.-]+)", re.IGNORECASE)
_XML_ENCODING = re.compile(rb"<\?xml[^>]{0,200}?encoding\s*=\s*[\"']([\w:.-]+)")
_XML_TYPE = re.compile(r"[^;]*[/+]xml\s*(?:;|$)", re.IGNORECASE)
_CENTS = re.compile(r"\d\d(?![.,]?\d)")
_META_CHARSET = re.compile(rb"<meta[^>]+charset", re.IGNORECASE)

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Attribute(str):
    """A selected attribute's value, from a selector that may give attributes of several names."""

    name: str


def parse(body: bytes, content_type: str = "") -> Document:
    """The tree that a browser builds from these bytes. It never raises; after a `refusal` it is empty."""
    return parse_accepted(b"" if refusal(body) else body, content_type)


def parse_accepted(body: bytes, content_type: str) -> Document:
    """For bytes that had no `refusal`, which takes a while to decide on a large page."""
    if is_xml_type(content_type):
        from pagelake.xml_markup import with_end_tags

        body = with_end_tags(body)
    return _settled(
        turbohtml.parse(body, encoding=_label(body, content_type), positions=False, scripting=True)
    )


def is_xml_type(content_type: str) -> bool:
    return _XML_TYPE.match(content_type) is not None


def is_xml(body: bytes, content_type: str) -> bool:
    """Whether it is XML other than XHTML, such as a feed."""
    if not is_xml_type(content_type):
        return False
    from pagelake.xml_markup import is_xhtml

    return not is_xhtml(body, content_type)


def parse_xml(body: bytes, content_type: str) -> Document:
    """Raises ValueError if it is not well formed. Entities that it declares are not expanded."""
    from pagelake.xml_markup import plain_xml

    try:
        return turbohtml.parse_xml(plain_xml(decode(body, content_type)))
    except turbohtml.HTMLParseError as error:
        raise ValueError(f"the page is not well-formed XML: {str(error).removeprefix('xml-')}") from None


def parse_text(text: str) -> Document:
    return parse(text.encode(errors="replace"), "text/html; charset=utf-8")


def decode(body: bytes, content_type: str) -> str:
    """Text that is not HTML, such as JSON: in the encoding of its mark, header or declaration, or UTF-8."""
    from turbohtml import detect  # registers the whatwg-* codecs

    marked = detect.detect(body[:3]).codec if body.startswith(_MARKS) else None
    return body.decode(marked or f"whatwg-{_label(body, content_type) or 'utf-8'}").removeprefix("\ufeff")


def declares_utf_8(body: bytes) -> bool:
    """Whether the page's start settles that it is read as UTF-8, with no header to say so."""
    start = turbohtml.parse(body[:1024], positions=False, scripting=True)
    return start.encoding == "UTF-8" and start.encoding_confidence == "certain"


def _charset(content_type: str) -> str | None:
    """The header's charset, if browsers know it."""
    match = _CHARSET.search(content_type)
    return match[1] if match and _encoding_of(match[1]) else None


def _label(body: bytes, content_type: str) -> str | None:
    """The two steps of the HTML Standard's choice of encoding that the library leaves to its caller."""
    if charset := _charset(content_type):
        return charset
    declared = _XML_ENCODING.match(body)
    if not declared or _META_CHARSET.search(body, 0, 1024):
        return None
    encoding = _encoding_of(declared[1].decode())
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return None if not encoding or encoding.startswith("UTF-16") else encoding


@lru_cache(maxsize=256)
def _encoding_of(label: str) -> str | None:
    with suppress(LookupError):
        return turbohtml.parse(b"", encoding=label).encoding
    return None


def refusal(body: bytes) -> str | None:
    """Why these bytes are not parsed, if their tree might not fit in memory.

    A node takes some 100 bytes, and each block may reopen every formatting element left open.
    """
    if len(body) // 3 * (2 + _MAX_REOPENED) <= MAX_NODES:
        return None
    brackets = len(body) - len(body.replace(b"<", b""))  # Twice as quick as count.
    if brackets * (2 + _MAX_REOPENED) <= MAX_NODES:
        return None
    tags = brackets - body.count(b"</")
    left_open = sum(-1 if closes else 1 for closes in _FORMATTING_TAG.findall(body))
    if tags * (2 + min(max(left_open, 0), _MAX_REOPENED)) <= MAX_NODES:
        return None
    return f"the page's {tags:,} tags could make a tree of more than {MAX_NODES:,} nodes"


def _settled(document: Document) -> Document:
    # `select` would index the tree, and each change would throw the index away.
    for element in list(document.iter_elements(("noscript", "template"))):
        if element.tag == "template":
            # A browser keeps a template's content out of the tree; the library lets selectors into it.
            element.clear()
        elif element.namespace is turbohtml.Namespace.HTML:
            # A browser reads <noscript> as text, so nothing in it can disturb the page. Lazy images keep
            # their address there, so it is then parsed on its own.
            content = turbohtml.parse_fragment(element.text, positions=False)
            for template in list(content.iter_elements("template")):
                template.clear()
            element.clear()
            element.extend(list(content))
    return document


def base_url(document: Document, url: str) -> str:
    """What the document's links resolve against."""
    return document.base_url(url) if document.select_one("base") else url


def is_unseen(element: Element) -> bool:
    return element.tag in UNSEEN or element.attr("hidden") not in (None, "until-found")


def collapse(text: str) -> str:
    """The text with each run of white space, no-break spaces too, as one space, and none at its ends."""
    text = text.strip()
    # The space is the only white space that is printable.
    return " ".join(text.split()) if "  " in text or not text.isprintable() else text


def text_of(node: Node) -> str:
    """What a reader sees of the node: blocks and `<br>` part words, and inline tags do not."""
    if isinstance(node, Comment):
        return collapse(node.data)
    for element in node.iter_elements():
        if element.tag in _SHAPES_TEXT or element.attr("hidden") is not None:
            return " ".join("".join(text_pieces(node)).split())
    return " ".join(node.text.split())


def was_emptied(node: Node) -> bool:
    """Whether the element lies so deep that the tree has lost track of its content."""
    return not len(node) and len(list(node.ancestors)) >= MAX_DEPTH


def glued_digits(node: Node) -> str | None:
    """The digits where a number runs into its cents or a footnote: `999` for `19<sup>99</sup>`."""
    texts = [each for each in node.descendants if type(each) is Text and each.data]
    for position, (left, right) in enumerate(pairwise(texts), 1):
        if not (left.data[-1].isdecimal() and right.data[0].isdecimal()):
            continue
        rest = "".join(each.data[:4] for each in texts[position : position + 3])
        is_raised = isinstance(right.parent, Element) and right.parent.closest("sup") is not None
        if is_raised or (right.data[1:2].isdecimal() and _CENTS.match(rest)):
            return f"{left.data[-1]}{rest[: 2 if rest[1:2].isdecimal() else 1]}"
    return None


def own_text(node: Node) -> str:
    """The node's text without its children's. A child that shows something parts the words around it."""
    pieces = []
    for child in node:
        if isinstance(child, Text):
            pieces.append(child.data)
        elif isinstance(child, Element) and not is_unseen(child) and (child.tag in BLOCKS or child.text):
            pieces.append(" ")
    return collapse("".join(pieces))


def text_pieces(node: Node) -> list[str]:
    """Each visible text node below this one as written, and a newline at each block's edges."""
    pieces: list[str] = []
    outer: list[tuple[Iterator[Node], bool]] = []
    children = iter(node)
    while True:
        for child in children:
            if type(child) is Text:
                pieces.append(child.data)
            elif type(child) is Element and not is_unseen(child):
                if is_block := child.tag in BLOCKS:
                    pieces.append("\n")
                outer.append((children, is_block))
                children = iter(child)
                break
        else:
            if not outer:
                return pieces
            children, is_block = outer.pop()
            if is_block:
                pieces.append("\n")


def is_xpath(expression: str) -> bool:
    """Whether a selector of unstated kind is XPath. What could be either, such as `h1`, is CSS."""
    return xpath.looks_like_xpath(expression)


class Selector:
    """A compiled CSS selector or XPath. Raises ValueError if it is invalid."""

    all: Callable[[Node], list[Any]]
    """The matches in document order: nodes, or the strings, number or truth that the expression names.

    Raises ValueError if the expression cannot be run to its end on this page.
    """

    first: Callable[[Node], Any | None]
    """The first of those, or None. Where it can, it stops there."""

    def __init__(self, expression: str, kind: str | None = None) -> None:
        self.expression = expression = expression.strip()
        self.kind = "xpath" if kind == "xpath" or (kind is None and is_xpath(expression)) else "css"
        self.attribute: str | None = None
        """The attribute whose values it gives, where they all have one name."""
        self.gives_text = False
        """Whether its text shows that it never gives an element."""
        self.for_browsers = expression
        """The same selection of elements, without the additions that browsers lack."""
        try:
            self.first = self._first_of_all
            self.all = self._compile_xpath(expression) if self.kind == "xpath" else self._compile_css()
        except (ValueError, TypeError, RecursionError, ExpressionError) as error:
            raise ValueError(self._complaint(error)) from None

    def _first_of_all(self, node: Node) -> Any | None:
        matches = self.all(node)
        return matches[0] if matches else None

    def longest_matching_start(self, node: Node) -> str | None:
        """How far the expression gets, for telling a user where it stops matching."""
        for start in xpath.starts(self.expression, "/" if self.kind == "xpath" else " "):
            with suppress(ValueError):
                if Selector(start, self.kind).all(node):
                    return start
        return None

    def _compile_xpath(self, expression: str) -> Callable[[Node], list[Any]]:
        self.attribute = xpath.selected_attribute(expression)
        turbohtml.XPath(expression)
        expression = xpath.with_literal_prefixes(expression)
        _probe(expression)
        self.gives_text = bool(self.attribute) or xpath.selects_text(expression)
        mixed = self.attribute is None and xpath.may_select_attributes(expression)
        run = _xpath_runner(xpath.without_unseen_text(expression, UNSEEN), smart_strings=mixed)
        return (lambda node: [_named(match) for match in run(node)]) if mixed else run

    def _compile_css(self) -> Callable[[Node], list[Any]]:
        parts = css.read_css(self.expression)
        standard, self.attribute = parts.standard, parts.attribute
        _EMPTY.select(standard)
        self.gives_text = bool(parts.attribute or parts.text_nodes)
        by_xpath = parts.contains or parts.beyond_descendants
        self.for_browsers = _as_xpath(parts) if by_xpath else standard

        if not by_xpath:
            self.first = _first_by_css(parts, self._first_of_all)
        elements = _css_by_xpath(parts) if by_xpath else methodcaller("select", standard)
        if name := parts.attribute:
            return lambda node: [value for match in elements(node) if (value := match.attr(name)) is not None]
        if parts.text_nodes:
            texts = _xpath_runner(xpath.without_unseen_text(f"$matches/{parts.text_nodes}", UNSEEN))
            return lambda node: texts(node, matches=elements(node))
        return elements

    def _complaint(self, error: Exception) -> str:
        cause = re.sub(r'^invalid CSS selector ".*": |^xpath: ', "", str(error), flags=re.DOTALL)
        if self.kind == "xpath":
            looks_like_css = re.match(r"[\w-]*[.#][A-Za-z]", self.expression)
            hint = "; it looks like CSS" if looks_like_css else ""
            return f"invalid XPath {self.expression!r}: {cause}{hint}"
        hint = "; it looks like XPath" if is_xpath(self.expression) else css.advice(self.expression)
        return f"invalid CSS selector {self.expression!r}: {cause}{hint}"


_EMPTY = turbohtml.parse("")


def _first_by_css(parts: css.Css, first_of_all: Callable[[Node], Any]) -> Callable[[Node], Any]:
    """The first element settles it, unless it lacks the attribute or does not start with text."""
    standard, name, is_own_text = parts.standard, parts.attribute or "", parts.text_nodes == "text()"

    def attribute(node: Node) -> Any:
        if (element := node.select_one(standard)) is None:
            return None
        return element.attr(name) or first_of_all(node)

    def text(node: Node) -> Any:
        if (element := node.select_one(standard)) is None:
            return None
        if len(element) and type(child := element[0]) is Text and (is_own_text or element.tag not in UNSEEN):
            return child.data
        return first_of_all(node)

    return attribute if name else text if parts.text_nodes else methodcaller("select_one", standard)


def _has_class(context: Any, *names: str) -> bool:
    node = context.context_node
    return isinstance(node, Element) and all(node.has_class(name) for name in names)


def _xpath_runner(expression: str, smart_strings: bool = False) -> Callable[..., list[Any]]:
    if parts := xpath.split_at_next_sibling(expression):
        return _from_next_sibling(_xpath_runner(parts[0]), _xpath_runner(parts[1], smart_strings))
    timer = xpath.Timer()
    timed = xpath.with_time_checks(expression)
    extensions: dict[tuple[str | None, str], Callable[..., Any]] = {}
    if timed != expression:
        extensions[None, xpath.TIME_CHECK] = timer.check
    if "has-class" in expression:
        extensions[None, "has-class"] = _has_class
    compiled = turbohtml.XPath(timed, smart_strings=smart_strings, extensions=extensions or None)
    # The library's XPath walks the whole page for each `//`, where its CSS has an index.
    candidates, narrowed = xpath.from_candidates(timed) or ("", ".")
    from_candidates = turbohtml.XPath(narrowed, smart_strings=smart_strings, extensions=extensions or None)

    def run(node: Node, **variables: Any) -> list[Any]:
        if extensions:
            timer.reset()
        try:
            if (
                type(node) is Document
                and candidates
                and len(few := node.select(candidates)) <= _FEW_CANDIDATES
            ):
                result = from_candidates(node, candidates=few)
            else:
                result = compiled(node, **variables)
        except TypeError as error:
            raise ValueError(f"xpath: {error}") from None
        return result if isinstance(result, list) else [result]

    return run


def _from_next_sibling(
    fits: Callable[..., list[Any]], rest: Callable[..., list[Any]]
) -> Callable[..., list[Any]]:
    """The library lists every later sibling to take the first, which is quadratic over a table's rows."""

    def run(node: Node) -> list[Any]:
        for sibling in node.next_siblings:
            if type(sibling) is Element and fits(sibling):
                return rest(sibling)
        return []

    return run


def _probe(expression: str) -> None:
    """The library checks functions and variables only when it reaches them, so each part is run alone."""
    root = _EMPTY.root or _EMPTY
    for part in xpath.standalone_parts(expression):
        root.xpath(part, extensions={(None, "has-class"): _has_class})


def _named(match: Any) -> Any:
    if not isinstance(match, turbohtml.XPathString):
        return match
    if not match.attrname:
        return str(match)
    attribute = Attribute(match)
    attribute.name = match.attrname
    return attribute


def _as_xpath(parts: css.Css) -> str:
    return re.sub(
        rf"@{css.MARKER}(\d+)",
        lambda marker: xpath.contains_text(parts.contains[int(marker[1])]),
        css_to_xpath(parts.standard),
    )


def any_of(selectors: Sequence[Selector]) -> str:
    """One selector, for a browser, that matches wherever one of these does."""
    written = [each.for_browsers for each in selectors]
    if len(written) == 1 or not any(map(is_xpath, written)):
        return ", ".join(written)
    return " | ".join(each if is_xpath(each) else css_to_xpath(each) for each in written)


def _css_by_xpath(parts: css.Css) -> Callable[[Node], list[Any]]:
    """For what the library's CSS engine lacks: tests of text, and matches that are no descendants."""
    run = _xpath_runner(_as_xpath(parts))
    if parts.beyond_descendants:
        return run
    return lambda node: [match for match in run(node) if match != node]
