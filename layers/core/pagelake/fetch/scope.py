"""Which URLs belong to a crawl."""

from functools import lru_cache

from pagelake import urls
from pagelake.config.settings import CrawlSettings
from pagelake.url_patterns import UrlPatterns


class Scope:
    def __init__(self, prefix: str, settings: CrawlSettings) -> None:
        self._site, self._directory = _site_and_port(prefix), urls.path_of(prefix)
        self._external = settings.allow_external
        self._include = _patterns(settings.include) if settings.include else None
        self._exclude = _patterns(settings.exclude) if settings.exclude else None

    def holds(self, url: str) -> bool:
        """On the crawl's site and under its directory, whatever the scheme or www."""
        return _site_and_port(url) == self._site and f"{urls.path_of(url)}/".startswith(self._directory)

    def refusal(self, url: str, is_pagination: bool = False) -> str | None:
        if not self.holds(url) and not (self._external and _site_and_port(url) != self._site):
            return "outside the crawl's scope"
        if self._exclude and self._exclude.matches(url):
            return "excluded by crawl.exclude"
        if self._include and not is_pagination and not self._include.matches(url):
            return "not matched by crawl.include"
        return None


_patterns = lru_cache(maxsize=256)(UrlPatterns)


def _site_and_port(url: str) -> str:
    return url.split("/", 3)[2].removeprefix("www.")
