"""What a job asks for. Each stated value outranks the configuration's."""

from typing import Any, Self

from pydantic import Field, model_validator

from pagelake.config.settings import CrawlSettings, FetchSettings, RenderMode, Texts
from pagelake.config.strict import Strict


class JobOptions(Strict):
    crawl: bool = False
    """Follow links under each start URL's directory, with no depth limit unless one is stated."""
    depth: int | None = Field(default=None, ge=0, le=1_000_000)
    """Links to follow away from a start URL."""
    max_pages: int | None = Field(default=None, ge=1, le=10**12)
    """The most pages that the job fetches, over all hosts."""
    allow_external: bool | None = None
    """Follow links to other hosts."""
    sitemap: bool | None = None
    """Also fetch the URLs in each site's sitemaps."""
    include: Texts | None = None
    """Follow only URLs that match one of these patterns."""
    exclude: Texts | None = None
    """Follow no URL that matches one of these patterns."""
    render: RenderMode | None = None
    wait_time: float | None = Field(default=None, ge=0, le=60)
    """Further seconds to wait before a rendered page is read."""
    rate: float | None = Field(default=None, ge=0)
    """Requests a second to each host. 0 is unlimited."""
    concurrency: int | None = Field(default=None, ge=1, le=256)
    """Requests to each host at one time."""
    labels: Texts = ()
    """For `url_labels` conditions."""
    context: dict[str, Any] = Field(default_factory=dict)
    """Values that maps, schemas and conditions can read."""
    pipelines: list[Any] | None = None
    """Used instead of the configured pipelines."""

    def applied_to_fetch(self, settings: FetchSettings) -> FetchSettings:
        return settings.model_copy(update=self._stated("render", "wait_time", "rate", "concurrency"))

    def applied_to_crawl(self, settings: CrawlSettings) -> CrawlSettings:
        stated = self._stated("depth", "max_pages", "allow_external", "sitemap", "include", "exclude")
        return settings.model_copy(update=stated)

    def _stated(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @model_validator(mode="after")
    def _patterns_compile(self) -> Self:
        for patterns in (self.include, self.exclude):
            if patterns:
                from pagelake.url_patterns import UrlPatterns

                UrlPatterns(patterns)
        return self
