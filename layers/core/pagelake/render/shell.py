"""Tells from a page's HTML whether its content is left to a script."""

import re
from dataclasses import dataclass, field

from pagelake import html
from pagelake.placeholders import NEEDS_SCRIPT, is_placeholder, may_be_placeholder

# With this much text of its own a page is no shell, which ends the test early on nearly every page.
ENOUGH_TEXT = 200
_MAX_CONTAINERS = 100

_UNSEEN = frozenset({"head", "script", "style", "template", "noscript", "svg", "select", "button"})
_FRAMING = frozenset({"nav", "footer", "aside", "dialog"})
_HEADINGS = frozenset({"h1", "h2", "h3"})
_MEDIA = frozenset({"img", "video", "audio", "iframe", "object", "embed", "canvas", "input", "textarea"})
_CONTAINERS = frozenset({"div", "main", "section", "article", "ul", "ol", "table", "tbody"})
_MOUNT_NAME = re.compile(r"_*(?:\w+-)?(?:root|app|application|main|content|mount|next|nuxt|gatsby|svelte)")
_SCRIPT_TYPE = re.compile(r"|module|text/babel|.*(?:java|ecma)script.*", re.IGNORECASE)
_SPINNER = "img[src*=spin i], img[src*=loader i], img[src*=loading i], img[alt^=loading i]"
_FILLS_BODY = re.compile(r"document\.body\.(?:innerHTML\s*\+?=[^=]|insertAdjacentHTML|append(?:Child)?\()")
_MAKES_SCRIPT = re.compile(r"createElement\(.script")
_LEAVES = re.compile(r"location(?:\.href)?\s*=[^=]|location\.replace")


def is_html(content_type: str) -> bool:
    return content_type.partition(";")[0].strip().lower() in ("text/html", "application/xhtml+xml", "")


def has_script(document: html.Document) -> bool:
    return any(map(_runs, document.select("script"))) or document.select_one("body[onload]") is not None


def _scripts_of(document: html.Document) -> list[html.Element]:
    return list(filter(_runs, document.select("script")))


def _runs(script: html.Element) -> bool:
    """JSON-LD and templates are data."""
    return _SCRIPT_TYPE.fullmatch((script.attr("type") or "").strip()) is not None


def visible_text(document: html.Document) -> str:
    body = document.select_one("body")
    return html.text_of(body) if body is not None else ""


def is_blank(document: html.Document) -> bool:
    """Whether the page shows no text at all, placeholders aside."""
    body = document.select_one("body")
    for node in body.descendants if body is not None else ():
        if not isinstance(node, html.Text) or not (text := node.data.strip()):
            continue
        unseen = any(isinstance(it, html.Element) and it.tag in _UNSEEN for it in node.ancestors)
        if not unseen and not _is_filler(text):
            return False
    return True


def is_shell(document: html.Document) -> bool:
    """Whether the page has a script, next to no content, and a sign that the script supplies it."""
    body = document.select_one("body")
    if body is None or document.select_one("script") is None:
        return False
    content = _Content.of(body)
    if content is None or not (scripts := _scripts_of(document)):
        return False
    if content.waiting or not (content.prose or content.headings or content.media):
        return True
    code = _code_of(scripts)
    containers = content.containers[:_MAX_CONTAINERS]
    if any(_is_mount(element, code) for element in containers if _is_unfilled(element)):
        return True
    if not content.prose and not content.media and not all(map(html.text_of, containers)):
        return True
    return content.prose < 40 and (_writes(code) or _LEAVES.search(code) is not None)


def script_aims_at(document: html.Document, text: str) -> bool:
    """Whether an inline script names, by id or class, an element that shows just this text."""
    code = _code_of(_scripts_of(document))
    for element in document.select("body [id], body [class]") if code.strip() else ():
        if element.select_one("*") is None and element.text.strip() == text:
            names = (element.attr("class") or "").split()
            if any(_is_named(name, ".", code) for name in names) or _is_mount(element, code):
                return True
    return False


def _code_of(scripts: list[html.Element]) -> str:
    return "\n".join(script.text for script in scripts)


def _is_unfilled(container: html.Element) -> bool:
    if text := html.text_of(container):
        stands_in = may_be_placeholder(text) or (len(text) < 40 and text.endswith(("...", "…")))
        return stands_in and container.select_one("h1, h2, h3, a") is None
    return container.select_one("img") is None or container.select_one(_SPINNER) is not None


def _writes(code: str) -> bool:
    if "document.write" in code and len(code) > 100:
        return True
    return _FILLS_BODY.search(code) is not None and _MAKES_SCRIPT.search(code) is None


def _is_content(element: html.Element) -> bool:
    if element.tag == "header":
        # The title of a short page may stand in its header, with all that there is to say.
        return element.select_one("h1") is not None and element.select_one("p") is not None
    return element.tag not in _UNSEEN and element.tag not in _FRAMING and element.attr("hidden") is None


def _is_filler(text: str) -> bool:
    return is_placeholder(text) or (len(text) < ENOUGH_TEXT and NEEDS_SCRIPT.search(text) is not None)


def _is_mount(element: html.Element, code: str) -> bool:
    if element.tag == "main" or "-" in element.tag:
        return True
    name = element.attr("id") or ""
    return bool(name) and (_is_named(name, "'\"#", code) or _MOUNT_NAME.fullmatch(name) is not None)


def _is_named(name: str, starts: str, code: str) -> bool:
    return any(f"{start}{name}{end}" in code for start in starts for end in "'\"")


@dataclass(slots=True)
class _Content:
    """What a page shows besides its navigation, header and footer."""

    prose: int = 0
    headings: int = 0
    media: bool = False
    waiting: bool = False
    containers: list[html.Element] = field(default_factory=list)

    @classmethod
    def of(cls, body: html.Element) -> _Content | None:
        """None as soon as there is enough text."""
        content = cls()
        pending = [(iter(body.children), False)]
        while pending:
            children, in_heading = pending[-1]
            node = next(children, None)
            if node is None:
                pending.pop()
            elif isinstance(node, html.Text):
                content._add_text(node.data.strip(), in_heading)
                if content.prose + content.headings >= ENOUGH_TEXT:
                    return None
            elif isinstance(node, html.Element) and _is_content(node):
                content._add_element(node)
                pending.append((iter(node.children), in_heading or node.tag in _HEADINGS))
        return content

    def _add_text(self, text: str, in_heading: bool) -> None:
        if text and _is_filler(text):
            self.waiting = True
        elif in_heading:
            self.headings += len(text)
        else:
            self.prose += len(text)

    def _add_element(self, element: html.Element) -> None:
        tag = element.tag
        if tag in _MEDIA:
            self.media = True
        elif tag in _CONTAINERS or "-" in tag:
            self.containers.append(element)
