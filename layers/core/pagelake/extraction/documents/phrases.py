"""What the wording of a short text says about its purpose, as the bits of one byte."""

LEGAL, INVITATION, ONWARD, RESPONSE, SHOP, STAMP, CONTROL, ABOUT = (1 << bit for bit in range(8))

_WORDS = {
    LEGAL: "© copyright cookie cookies privacy terms reserved consent affiliate commission trademarks"
    " trademark disclaimer javascript browser advertisement sponsored impressum datenschutz privacidad",
    INVITATION: "subscribe newsletter sign signup login log register follow share inbox email join demo"
    " trial download contact call abonnieren anmelden teilen",
    ONWARD: "related similar recommended recommendations popular trending latest recent recently also more"
    " viewed bought explore categories archives tags tagged articles posts stories like might interested"
    " together ähnliche weitere",
    RESPONSE: "comment comments reply replies responses review reviews helpful feedback rating ratings stars"
    " verified kommentare",
    SHOP: "cart bag basket shipping delivery returns wishlist stock checkout quantity sale price warenkorb",
    STAMP: "ago posted published updated edited joined min views likes author",
    CONTROL: "next previous prev back skip menu close filter filters sort show view loading search select"
    " edit toggle print home weiter zurück suivant précédent siguiente anterior",
    ABOUT: "description details specifications features overview faq faqs questions conclusion introduction"
    " summary example examples parameters ingredients instructions",
}
_OF_WORD = {word: bit for bit, words in _WORDS.items() for word in words.split()}
_KNOWN = frozenset(_OF_WORD)


def phrases_in(text: str) -> int:
    found = 0
    for word in _KNOWN.intersection(text.lower().replace(".", " ").replace(":", " ").split()):
        found |= _OF_WORD[word]
    return found
