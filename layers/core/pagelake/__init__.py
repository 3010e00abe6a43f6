"""URLs in, trustworthy tables out."""

TYPE_CHECKING = False  # as typing's, without the time that importing it takes
if TYPE_CHECKING:
    from pagelake.api import (
        ConfigError,
        Extraction,
        PagelakeError,
        Scraper,
        UsageError,
        compile_map,
        load_config,
        query,
        run,
    )

__all__ = [
    "ConfigError",
    "Extraction",
    "PagelakeError",
    "Scraper",
    "UsageError",
    "compile_map",
    "load_config",
    "query",
    "run",
]


if not TYPE_CHECKING:

    def __getattr__(name):
        """The API loads on first use, so that importing any part of the package stays quick."""
        if name not in __all__:
            raise AttributeError(f"module 'pagelake' has no attribute {name!r}")
        from pagelake import api

        return getattr(api, name)

    def __dir__():
        return __all__
