"""The `retention` section of pagelake.yaml."""

from pydantic import Field

from pagelake.config.strict import Strict


class Retention(Strict):
    """How long superseded fetches are kept. Each URL's last good fetch, and what followed it, always stay."""

    history_days: int | None = Field(None, ge=1, le=36500, strict=True)
    """Days until a superseded fetch leaves the tables. Without it, never."""
    raw_days: int | None = Field(None, ge=1, le=36500, strict=True)
    """Days until a bundle of superseded pages is deleted, which ends reprocessing them. Without it, never."""
