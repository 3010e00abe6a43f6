"""The `fetch` and `crawl` sections of pagelake.yaml and of host files."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pagelake.config.strict import Strict

USER_AGENT = "pagelake/0.1 (web extraction; obeys robots.txt)"

RenderMode = Literal["auto", "always", "never"]


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _token(name: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise ValueError("a header or cookie name has no spaces, colons or other separators")
    return name


def _single_line(value: str) -> str:
    if re.search(r"[\r\n\0]", value):
        raise ValueError("must be a single line")
    return value


def _sound_references(value: str) -> str:
    for reference in re.findall(r"\$\{[^}]*\}?", value):
        if not re.fullmatch(r"\$\{(env|secretsmanager):[^}\s]+\}", reference):
            raise ValueError("a secret is referred to as ${env:NAME} or ${secretsmanager:ID}")
    return value


Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Token = Annotated[str, AfterValidator(_token)]
Line = Annotated[str, AfterValidator(_single_line)]
Secret = Annotated[Line, AfterValidator(_sound_references)]

_CREDENTIAL_HEADERS = {"authorization", "proxy-authorization"}


class FetchSettings(Strict):
    """How a host's pages are requested. `${env:NAME}` and `${secretsmanager:ID}` refer to secrets."""

    render: RenderMode = "auto"
    """`auto` uses a browser only for pages that turn out to need one."""
    rate: float = Field(default=2, ge=0)
    """Requests a second to the host, from all workers together. 0 is unlimited."""
    concurrency: int = Field(default=1, ge=1, le=256)
    """Requests to the host at one time."""
    timeout: float = Field(default=30, gt=0, le=120)
    """Seconds for one request, or for rendering one page."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further tries after a timeout, a lost connection or a 5xx answer."""
    max_bytes: int = Field(default=32 * 2**20, ge=1, le=64 * 2**20)
    """The largest page, after decompression."""
    robots: bool = True
    """Obey robots.txt."""
    allow_private: bool = False
    """Let this host be a private, loopback or link-local address."""
    user_agent: Line = USER_AGENT
    headers: dict[Token, Secret] = Field(default_factory=dict)
    """Sent to this host only."""
    cookies: dict[Token, Secret] = Field(default_factory=dict)
    """Sent to this host only."""
    proxy: Secret | None = None
    """An HTTP proxy's URL."""
    wait_for: str | None = None
    """Rendering: a CSS selector or XPath to wait for."""
    wait_time: float = Field(default=0, ge=0, le=60)
    """Rendering: further seconds to wait before the page is read."""
    js_code: Texts = ()
    """Rendering: scripts to run in the page, which may use `await`."""
    scroll: bool = False
    """Rendering: scroll to the end until nothing new comes."""
    load_more: str | None = None
    """Rendering: a CSS selector or XPath of a button to click until nothing new comes."""

    @property
    def interval(self) -> float:
        """Seconds between requests."""
        return 1 / self.rate if self.rate else 0

    @property
    def scripted(self) -> bool:
        """Whether the settings ask for something that only a browser can do."""
        return bool(self.wait_for or self.wait_time or self.js_code or self.scroll or self.load_more)

    @model_validator(mode="after")
    def _secrets_are_references(self) -> Self:
        # The configuration is copied into the lake, where a literal credential would stay for good.
        for name, value in self.headers.items():
            if name.lower() in _CREDENTIAL_HEADERS and "${" not in value:
                raise ValueError(f"the {name} header must refer to its secret, as in 'Bearer ${{env:TOKEN}}'")
        if self.proxy and "${" not in self.proxy:
            if "@" in self.proxy:
                raise ValueError("a proxy's password must be a reference, as in http://me:${env:KEY}@host:80")
            if not self.proxy.startswith(("http://", "https://")):
                raise ValueError("a proxy's URL starts with http:// or https://")
        return self


class CrawlSettings(Strict):
    """Which links are followed from a host's pages."""

    depth: int | None = Field(default=None, ge=0)
    """Links to follow away from a start URL. Without it, 0. `--crawl` lifts the limit."""
    max_pages: int | None = Field(default=None, ge=1)
    """The most pages that one job fetches from this site."""
    follow: str | None = None
    """A CSS selector or XPath of the links to follow, or of elements that hold them."""
    next: str | None = None
    """A CSS selector or XPath of pagination links, which cost no depth."""
    include: Texts = ()
    """Follow only URLs that match one of these patterns, such as `/products/*`."""
    exclude: Texts = ()
    """Follow no URL that matches one of these patterns."""
    sitemap: bool | Texts = False
    """`true` reads the sitemaps that robots.txt names, else /sitemap.xml. Or give their URLs."""
    allow_external: bool = False
    """Follow links to other hosts."""
    nofollow: bool = True
    """Honour `rel=nofollow`, and `nofollow` in a robots meta tag or header."""


def overlay[Settings: (FetchSettings, CrawlSettings)](base: Settings, over: Settings) -> Settings:
    """`base` with the keys that `over` states."""
    stated = {name: getattr(over, name) for name in over.model_fields_set}
    return base.model_copy(update=stated) if stated else base
