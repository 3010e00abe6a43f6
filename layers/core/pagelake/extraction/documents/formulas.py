"""Mathematics as TeX between dollar signs."""

from pagelake.html import Element


def formula_of(element: Element) -> str:
    """The formula in a `math` element or a MathJax script; "" for any other script."""
    if element.tag == "script":
        kind = element.attr("type") or ""
        tex, display = element.text if kind.startswith("math/tex") else "", "display" in kind
    else:
        source = element.select_one('annotation[encoding="application/x-tex"]')
        tex, display = (
            source.text if source else element.attr("alttext") or "",
            element.attr("display") == "block",
        )
        if not tex:
            return " ".join(token.text.strip() for token in element.select("mi, mn, mo, mtext"))
    fence = "$$" if display else "$"
    return f"{fence}{' '.join(tex.split())}{fence}" if tex.strip() else ""
