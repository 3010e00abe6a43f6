"""One spelling for each URL, so that pages are fetched once and tables join."""

import re
from functools import lru_cache

import ada_url

MAX_URL_LENGTH = 8192

_TRACKING = re.compile(
    r"(?:utm_[a-z_]+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|fbclid|msclkid|yclid|twclid|ttclid|igshid"
    r"|srsltid|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi)(?:=|$)",
    re.IGNORECASE,
)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_BARE_HOST = re.compile(r"localhost|\[[0-9a-f:.]+\]|(?:[a-z0-9_-]+\.)+[a-z][a-z0-9-]+|\d+(?:\.\d+){3}")
_LOCAL_HOST = re.compile(r"localhost|.*\.localhost|\[.*\]|[\d.]+")
_HOST = re.compile(r"https?://(?:[^/@]*@)?(\[[^\]]*\]|[^:/?#]*)")

# A link's start, and a rest of characters that the URL Standard copies wherever they stand after the host.
_START_AND_REST = re.compile(
    r"((?:https?:)?//[a-z0-9.:-]{1,260}+/|/(?!/)|(?:\.\.?/){1,16}+|(?=\w[^:]*+\Z))"
    r"((?![.%])[!#-&(-;=?-\[\]_a-z~]*+)"
)


class BadUrlError(ValueError):
    """The text is not a URL that can be fetched; the message says why."""


def resolve(base: str | None, reference: str) -> str | None:
    """The absolute form of a link, as a browser resolves it, or None if it has none."""
    # A page's links start in a few ways, and calling the library costs several times what matching does.
    if (parts := _START_AND_REST.fullmatch(reference)) and len(base or "") <= MAX_URL_LENGTH:
        start, rest = parts.groups()
        if "/." not in rest and "/%2" not in rest and (folder := _folder(base, start)):
            return folder + rest
    return _parsed(base, reference)


@lru_cache(maxsize=256)
def _folder(base: str | None, start: str) -> str | None:
    url = _parsed(base, start or "./")
    return url if url and url.startswith(("http://", "https://")) else None


def _parsed(base: str | None, reference: str) -> str | None:
    try:
        return ada_url.normalize_url(reference) if base is None else ada_url.join_url(base, reference)
    except ValueError:
        return None


def normalise(text: str) -> str:
    """The URL Standard's form, with RFC 3986 escapes and no tracking parameters or plain fragment."""
    if (url := resolve(None, text)) is None:
        raise BadUrlError("not a valid URL")
    if not url.startswith(("http://", "https://")):
        raise BadUrlError(f"only http and https URLs are fetched, not {url.partition(':')[0]}")
    if "?" in url or "#" in url or "%" in url:
        url = _tidied(url)
    if len(url) > MAX_URL_LENGTH:
        raise BadUrlError(f"the URL is longer than {MAX_URL_LENGTH} characters")
    return url


def _tidied(url: str) -> str:
    url, _, fragment = url.partition("#")
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    url, _, query = url.partition("?")
    if kept := query and "&".join(part for part in query.split("&") if not _TRACKING.match(part)):
        url = f"{url}?{kept}"
    if fragment.startswith(("/", "!")) and fragment.strip("/!"):
        url = f"{url}#{fragment}"
    return url


def from_user(text: str) -> str:
    """Normalise a URL as a person typed it. A missing scheme is https, or http for an IP or localhost."""
    text = text.strip()
    if _SCHEME.match(text):
        url = normalise(text)
    else:
        text = text.removeprefix("//")
        url = normalise(f"https://{text}")
        host = host_of(url)
        # The URL Standard reads "42" and "1.5" as addresses; nobody who types them means one.
        invented = host[0].isdigit() and _LOCAL_HOST.fullmatch(host) and not text.startswith(host)
        if invented or not _BARE_HOST.fullmatch(host) or has_credentials(url) or text.startswith("/"):
            raise BadUrlError("not a valid URL")
        if _LOCAL_HOST.fullmatch(host):
            url = normalise(f"http://{text}")
    if has_credentials(url):
        raise BadUrlError("a URL may not hold a password; set an Authorization header in the host's file")
    return url


def has_credentials(url: str) -> bool:
    return "@" in url and "@" in url.split("/", 3)[2]


def without_credentials(text: str) -> str:
    """The text with any `user:password@` blanked, for storing a refused URL."""
    return re.sub(r"^(\s*(?:\w+:/+)?)[^/\s@]*:[^/\s]*@|(?<=://)[^/\s]+@", r"\1***@", text)


def host_of(url: str) -> str:
    """The `page_host` of a normalised URL: its host name without the port, or "" for other text."""
    match = _HOST.match(url)
    return match[1].removesuffix(".") if match else ""


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("#")[0].partition("?")[0]


@lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """The name that finds a host's file and bounds its crawl: no leading www."""
    return host.removeprefix("www.")


def loses_trust(url: str, target: str) -> bool:
    """Whether going to `target` stays on the host, but leaves TLS or moves to another port."""
    (scheme, _, authority), (new_scheme, _, new_authority) = url.split("/", 3)[:3], target.split("/", 3)[:3]
    other_port = site_of(authority) != site_of(new_authority)
    downgrade = (scheme, new_scheme) == ("https:", "http:")
    return (other_port or downgrade) and site_of(host_of(url)) == site_of(host_of(target))


def _normal_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()
