"""The settings that hold for one job: its own options over each host's configuration."""

from typing import NamedTuple

from pagelake import urls
from pagelake.config.config import Config
from pagelake.config.settings import CrawlSettings, FetchSettings
from pagelake.frontier.entry import Entry, url_key
from pagelake.frontier.jobs import Job

DEFAULT_MAX_PAGES = 10_000
MAX_SITEMAPS = 5_000


class Budget(NamedTuple):
    name: str
    limit: int
    when_full: str


class Policy:
    def __init__(self, job: Job, config: Config) -> None:
        self.job = job
        self._config = config
        self._by_file: dict[str | None, tuple[FetchSettings, CrawlSettings]] = {}

    def fetch(self, host: str) -> FetchSettings:
        return self._settings(host)[0]

    def crawl(self, host: str) -> CrawlSettings:
        return self._settings(host)[1]

    def depth_limit(self, entry: Entry) -> int | None:
        """A crawl keeps the limits of the host that it started on."""
        if self.job.options.crawl:
            return self.job.options.depth
        return self.crawl(urls.host_of(entry.scope or entry.url)).depth or 0

    def limits_depth(self, entry: Entry) -> bool:
        return self.depth_limit(entry) is not None

    def start_entry(self, url: str) -> Entry:
        entry = self.place(Entry(url, start=True))
        crawl = self.crawl(urls.host_of(url))
        if self.depth_limit(entry) != 0 or crawl.next or crawl.sitemap:
            entry.crawl, entry.scope = url_key(url), self.scope_of(url)
        return entry

    def scope_of(self, start_url: str) -> str:
        path = urls.path_of(start_url) if self.job.options.crawl else "/"
        return urls.origin_of(start_url) + path[: path.rindex("/") + 1]

    def place(self, entry: Entry) -> Entry:
        """Choose a page's lane. A hash route means something only to a browser."""
        settings = self.fetch(urls.host_of(entry.url))
        if settings.render == "never":
            entry.url = entry.url.partition("#")[0]
        elif settings.render == "always" or settings.scripted or "#" in entry.url:
            entry.lane = "render"
        return entry

    def budget(self, entry: Entry) -> Budget | None:
        host = urls.host_of(entry.scope or entry.url)
        site = urls.site_of(host)
        if entry.kind == "sitemap":
            return Budget(f"sitemaps#{site}", MAX_SITEMAPS, f"read only {MAX_SITEMAPS} sitemaps of {site}")
        # A redirect's target takes the place of its source.
        if entry.via or entry.kind == "recheck" or (entry.reason and not entry.crawl):
            return None
        if limit := self.job.options.max_pages:
            return Budget("job", limit, f"stopped at the job's limit of {limit} pages")
        if limit := self.crawl(host).max_pages:
            return Budget(f"site#{site}", limit, f"stopped at {site}'s max_pages of {limit}")
        if entry.start:
            return None
        advice = "set --max-pages or crawl.max_pages to go further"
        when_full = f"stopped crawling {site} at the default limit of {DEFAULT_MAX_PAGES} pages; {advice}"
        return Budget(f"site#{site}", DEFAULT_MAX_PAGES, when_full)

    def _settings(self, host: str) -> tuple[FetchSettings, CrawlSettings]:
        config = self._config.host(host)
        if config.file not in self._by_file:
            options = self.job.options
            self._by_file[config.file] = (
                options.applied_to_fetch(config.fetch),
                options.applied_to_crawl(config.crawl),
            )
        return self._by_file[config.file]
