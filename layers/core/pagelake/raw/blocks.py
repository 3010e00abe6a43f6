"""Recognises block and captcha pages, which sites often serve with status 200.

Words alone prove nothing: an article may be about captchas, and a book called Access Denied. So a page
must also have almost no text, and say it in its title or heading, or speak to a suspected robot.
"""

import re

from pagelake import html

_MOST_TEXT = 1200
# Larger pages are looked at only if their title is suspect.
_SMALL_PAGE_BYTES = 20_000

_NOTICE = (
    r"access (?:to this page has been |is )?(?:denied|blocked|restricted)|(?:403 )?forbidden|just a moment"
    r"|attention required|(?:ro)?bot (?:check|detect(?:ion|ed)|verification|or human)"
    r"|pardon our interruption"
    r"|are you (?:a )?(?:robot|human)|(?:human|security|browser) (?:verification|check(?:point)?)"
    r"|verification required|(?:re|h)?captcha(?: challenge| required| verification| check)?|ddos-guard"
    r"|request (?:rejected|blocked|unsuccessful)|(?:you have been |you are )?blocked|too many requests"
    r"|one more step|checking your browser|rate limit(?:ed| exceeded)"
    r"|zugriff verweigert|accès refusé|acceso denegado|accesso negato|acesso negado|доступ запрещ[её]н"
)
_ADDRESS = (
    r"(?:verify(?:ing)?|confirm|prove|make sure|check)(?: that)? you(?: are|'re|’re) "
    r"(?:not a (?:ro)?bot|(?:a )?(?:real )?(?:human|person))"
    r"|unusual (?:traffic|activity) from your|checking (?:your browser|if the site connection is secure)"
    r"|enable javascript and cookies to continue"
    r"|(?:you have|your (?:ip|request)(?: address)? has) been blocked"
    r"|(?:complete|solve) the (?:security check|captcha|challenge)(?: below)? to (?:continue|access|proceed)"
    r"|please (?:complete|solve) the (?:re|h)?captcha"
    r"|made us think you were a bot|incapsula incident id|the requested url was rejected"
    r"|press (?:&|and) hold to confirm|please enable js and disable any ad blocker"
)
_WHOLE_NOTICE = re.compile(rf"\W*(?:sorry, |error:? )?(?:{_NOTICE})\W*")
_ADDRESSES_ROBOT = re.compile(_ADDRESS)
_EXPLAINS = re.compile(
    r"permission to access|reference (?:#|id|number)|ray id|your ip|automated|cloudflare|(?:been|was) blocked"
    r"|not a robot|security (?:service|reasons|policy)|unusual (?:traffic|activity)"
)
_VENDOR_TITLE = re.compile(
    r"(?:attention required!|access denied) \| (?:\S+ used )?cloudflare(?: to restrict access)?"
)
_CHALLENGE = (
    "iframe[src*=captcha], iframe[src*=_Incapsula_Resource], .g-recaptcha, .h-captcha, .cf-turnstile, "
    "#px-captcha, #challenge-form"
)
_ITEM_MARKUP = "script[type='application/ld+json'], [itemprop], [class*=price]"
_PRICE = re.compile(r"[$€£¥]\s?\d|\d\s?[€£]")
_TITLE_PARTS = re.compile(r" [|–—-] ")
_TITLE = re.compile(rb"<title[^>]{0,100}>([^<]{1,200})", re.IGNORECASE)
_SUSPECT_TITLE = re.compile(f"{_NOTICE}|{_ADDRESS}")
_SUSPECT_WORDS = (
    b"captcha", b"robot ", b"robot.", b"robot?", b"robot<", b"a bot", b"human", b"denied", b"blocked",
    b"unusual", b"checking", b"incapsula", b"rejected", b"and cookies", b"ad blocker", b"forbidden",
    b"security check", b"too many requests", b"real person", b"interruption", b"verification",
    b"just a moment", b"rate limit", b"bot check", b"bot detect",
)  # fmt: skip


def block_reason(body: bytes) -> str | None:
    match = _TITLE.search(body, 0, 8192)
    title = match[1].decode(errors="replace").strip().lower() if match else ""
    if not _SUSPECT_TITLE.search(title) and not _has_suspect_word(body):
        return None
    document = html.parse(body, "text/html; charset=utf-8")
    content = document.select_one("body")
    if _VENDOR_TITLE.fullmatch(title):
        return f'a block or captcha page ("{title}")'
    text = html.text_of(content).lower() if content else ""
    if content and len(text) > _MOST_TEXT:
        # A site may show its notice between its usual menus.
        text = html.text_of(content.remove("nav, footer")).lower()
    if len(text) > _MOST_TEXT:
        return None
    heading = document.select_one("h1, h2")
    headline = html.text_of(heading).lower() if heading else ""
    notices = [part for part in (*_TITLE_PARTS.split(title), headline) if _WHOLE_NOTICE.fullmatch(part)]
    # A sign-up form may ask for a captcha too, but it is a page of its own.
    is_form = document.select_one("textarea:not([name*=captcha]), input[type=email], input[type=password]")
    if not is_form and (address := _ADDRESSES_ROBOT.search(f"{title} {text}")):
        return f'a block or captcha page ("{address[0]}")'
    if len(text) < 200 and not is_form and document.select_one(_CHALLENGE) and not document.select_one("h1"):
        return "a block or captcha page (it holds nothing but a captcha)"
    bare = not document.select_one(_ITEM_MARKUP) and not _PRICE.search(text)
    if notices and (_EXPLAINS.search(text) or (bare and (title in notices or len(text) < 200))):
        return f'a block or captcha page ("{notices[0]}")'
    return None


def _has_suspect_word(body: bytes) -> bool:
    if len(body) > _SMALL_PAGE_BYTES:
        return False
    lowered = body.lower()
    return any(word in lowered for word in _SUSPECT_WORDS)
