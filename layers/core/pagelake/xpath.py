"""What can be told from an XPath's text, and the rewrites that make it safe to run."""

import re
import threading
import time
from collections.abc import Iterable, Iterator

MAX_SECONDS = 2.0
TIME_CHECK = "pagelake-in-time"

_LITERAL = re.compile(r""""[^"]*"|'[^']*'""")
_PREDICATE = re.compile(r"\[[^\[\]]*\]")
_XPATH_ONLY = re.compile(
    r"^\s*(?:[/(@]|\.\.|\.\s*$|[\w-]+\()|(?<!\\)[/@]|\[\d+\]|\[(?:last|position|text|contains)\("
    r"|(?<![\w.#-])(?:self|child|parent|attribute|(?:ancestor|descendant)(?:-or-self)?|(?:following|preceding)(?:-sibling)?)::"
)
_ATTRIBUTE_PATH = re.compile(
    r"(?:(?:string|normalize-space)?\()*(?:[^|,(=<>]*/)?(?:@|attribute::)([\w:.-]+)\)*"
)
_CALL = re.compile(r"(?<![\w.@$:-])(?!(?:and|or|div|mod)\b)[A-Za-z][\w.-]*(?::[\w.-]+)?\s*\(|\$[\w.-]+")
_PREFIXED_NAME = re.compile(r"(?<![\w.$-])[A-Za-z_][\w.-]*:[A-Za-z_][\w.-]*+(?!\s*\()")
_ABSOLUTE_PATH = re.compile(r"(?:^|[(,=<>|]|\s(?:and|or))\s*/")
_NEXT_SIBLING = re.compile(
    r"(?:\./|descendant-or-self::\*\[1\]/)?following-sibling::"
    r"((?:[\w-]+|\*)(?:\[(?:@|self::|(?:not|contains|starts-with|has-class)\()[^\[\]]*\])*)\[1\]"
)
_NAME = r"[a-z][a-z0-9-]*+"
_FIRST_STEP = re.compile(
    rf"(?P<calls>(?:[a-z-]*\()*)\.?//(?=(?P<tag>{_NAME}|\*)(?P<rest>[/\[)].*|$))", re.DOTALL
)
_ATTRIBUTE_TESTS = [
    re.compile(shape.replace("NAME", f"(?P<name>{_NAME})").replace("TEXT", f"(?P<text>{_LITERAL.pattern})"))
    for shape in (
        r"\[@NAME(?: *= *TEXT)?\]",
        r"\[(?:contains|starts-with)\(@NAME, *TEXT\)\]",
        r"""\[contains\(concat\((["']) \1, *normalize-space\(@NAME\), *\1 \1\), *TEXT\)\]""",
    )
]
_SPACED_TEXT = "normalize-space(translate(., '\xa0', ' '))"
_SIDEWAYS = r"\b(?:following|preceding)(?:-sibling)?::[\w*:.-]+(?:\(\))?"
_WIDE_STEP = re.compile(
    rf"[\[\]]|(?P<sideways>{_SIDEWAYS})|\.\.|(?<=[\w.*)\]])//|\b(?:ancestor|descendant|parent)[\w-]*::"
)


def looks_like_xpath(expression: str) -> bool:
    # CSS may hold anything in an attribute test or in the arguments of :contains.
    plain = re.sub(r"\[[\w:-]+\s*[~|^$*]?=[^\]]*\]|:[\w-]*contains\([^)]*\)", "", _masked(expression))
    return bool(_XPATH_ONLY.search(plain))


def selected_attribute(expression: str) -> str | None:
    """The name of the attribute that is the expression's every result, if its text shows that."""
    match = _ATTRIBUTE_PATH.fullmatch("".join(_without_predicates(expression).split()))
    return match[1] if match else None


def may_select_attributes(expression: str) -> bool:
    path = _without_predicates(expression)
    return "@" in path or "attribute::" in path


def without_unseen_text(expression: str, unseen: Iterable[str]) -> str:
    """`…//text()` with the code of the scripts and styles on the way left out, unless they are named."""
    if not expression.endswith("//text()") or re.search(rf"\b(?:{'|'.join(unseen)})\b", _masked(expression)):
        return expression
    return f"{expression}[not(parent::script or parent::style)]"


def with_literal_prefixes(expression: str) -> str:
    """`dc:creator` means the name as the page writes it, since a map has nowhere to declare a namespace."""
    for name in reversed(list(_PREFIXED_NAME.finditer(_masked(expression)))):
        expression = f"{expression[: name.start()]}*[name()='{name[0]}']{expression[name.end() :]}"
    return expression


def contains_text(text: str) -> str:
    """A test that a node's text holds this, however either is spaced."""
    words = text.split()
    quick = f"contains(., {literal(max(words, key=len, default=''))})"
    if len(words) < 2:
        return quick
    return f"({quick} and contains({_SPACED_TEXT}, {literal(' '.join(words))}))"


def elements_with_own_text(word: str) -> str:
    """The context and its descendants that have this word, in any case, in a text node of their own."""
    pairs = {letter.upper(): letter for letter in word.lower() if len(letter.upper()) == 1}
    folded = f"translate(., {literal(''.join(pairs))}, {literal(''.join(pairs.values()))})"
    return f"descendant::text()[contains({folded}, {literal(word.lower())})]/.."


def literal(text: str) -> str:
    """XPath 1.0 has no escapes, so text with an apostrophe is built from pieces."""
    pieces = [f"'{piece}'" for piece in text.split("'")]
    return pieces[0] if len(pieces) == 1 else "concat(" + ', "\'", '.join(pieces) + ")"


def selects_text(expression: str) -> bool:
    return "|" not in (path := _without_predicates(expression)) and path.rstrip(") ").endswith("text(")


def starts(expression: str, separator: str) -> list[str]:
    """A selector cut before each `separator`, and each predicate, that is outside brackets. Longest first."""
    masked, depth, cuts = _masked(expression), 0, []
    for position, character in enumerate(masked):
        if position and not depth and character in f"{separator}[":
            cuts.append(expression[:position].rstrip(f"{separator}>+~,"))
        depth += (character in "([") - (character in ")]")
    return [cut for cut in reversed(cuts) if cut.strip(".")]


def standalone_parts(expression: str) -> Iterator[str]:
    """The expression, and each of its predicates, function calls and variables."""
    yield expression
    masked = _masked(expression)
    for bracket in re.finditer(r"\[", masked):
        yield expression[bracket.end() : _closing(masked, bracket.end())]
    for call in _CALL.finditer(masked):
        yield call[0] if call[0][0] == "$" else expression[call.start() : _closing(masked, call.end()) + 1]


def split_at_next_sibling(expression: str) -> tuple[str, str] | None:
    """For `following-sibling::tr[test][1]/rest`: what the sibling must pass, and the path on from it."""
    masked = _masked(expression)
    step = _NEXT_SIBLING.match(masked)
    if not step or not re.fullmatch(r"(?:/[\w/.:@*()-]*)?", _without_predicates(masked[step.end() :])):
        return None
    if re.search(r"(?:position|last)\(", step[1]):
        return None
    return f"self::{expression[step.start(1) : step.end(1)]}", f"self::node(){expression[step.end() :]}"


def from_candidates(expression: str) -> tuple[str, str] | None:
    """For `//tag[test]…`: CSS for all that its first step might select, and the same path from `$candidates`.

    The step itself is kept, and is taken from the candidates' parents, so that positions count as before.
    """
    if not (step := _FIRST_STEP.match(expression)):
        return None
    candidates = step["tag"]
    if test := next(filter(None, (shape.match(step["rest"]) for shape in _ATTRIBUTE_TESTS)), None):
        if test["text"] is None:
            candidates += f"[{test['name']}]"
        elif words := re.findall(r"[\w:./-]+", test["text"]):
            candidates += f'[{test["name"]}*="{max(words, key=len)}"]'
    if candidates == "*":
        return None
    return candidates, f"{step['calls']}$candidates/../{expression[step.end() :]}"


def with_time_checks(expression: str) -> str:
    """The same expression, calling TIME_CHECK once for each node from which it searches the page anew.

    Those are the steps that can take quadratic time or worse, and the library cannot be interrupted.
    """
    for position, addition in sorted(_time_checks(_masked(expression)), reverse=True):
        expression = expression[:position] + addition + expression[position:]
    return expression.replace(f"contains({_SPACED_TEXT}", f"{TIME_CHECK}() and contains({_SPACED_TEXT}")


def _time_checks(masked: str) -> Iterator[tuple[int, str]]:
    depth, check = 0, f"self::node()[{TIME_CHECK}()]"
    for step in _WIDE_STEP.finditer(masked):
        if step[0] == "]":
            depth -= 1
        elif step[0] == "[":
            depth += 1
            test = _without_predicates(masked[step.end() : _closing(masked, step.end())])
            if _ABSOLUTE_PATH.search(test) and _is_boolean(test):
                yield step.end(), f"{TIME_CHECK}() and "
        elif depth:
            yield step.start(), f"/{check}" if step[0] == "//" else f"{check}/"
        elif step["sideways"] and re.match(r"\s*\[(?!\s*\d+\s*\])", masked[step.end() :]):
            yield step.end(), f"[position() > 1 or {TIME_CHECK}()]"


def _is_boolean(test: str) -> bool:
    """A number in brackets is a position, and would stop being one after `and`."""
    outside, removed = test, 1
    while removed:
        outside, removed = re.subn(r"\([^()]*\)", "", outside)
    return bool(re.search(r"[=<>]|\s(?:and|or)\s|^\s*(?:not|contains|starts-with)\s*$", outside))


class Timer(threading.local):
    """The CPU time of one evaluation, counted from its first check."""

    deadline: float | None = None

    def reset(self) -> None:
        self.deadline = None

    def check(self, _context: object) -> bool:
        now = time.thread_time()
        if self.deadline is None:
            self.deadline = now + MAX_SECONDS
        elif now > self.deadline:
            raise ValueError(f"stopped after {MAX_SECONDS:g} s: it searches the page again for each node")
        return True


def _masked(expression: str) -> str:
    """The expression with the insides of its strings blanked, and every position unchanged."""
    return _LITERAL.sub(lambda literal: '"' + " " * (len(literal[0]) - 2) + '"', expression)


def _without_predicates(expression: str) -> str:
    path, removed = _masked(expression), 1
    while removed:
        path, removed = _PREDICATE.subn("", path)
    return path


def _closing(masked: str, start: int) -> int:
    depth = 1
    for position in range(start, len(masked)):
        depth += (masked[position] in "([") - (masked[position] in ")]")
        if not depth:
            return position
    return len(masked)
