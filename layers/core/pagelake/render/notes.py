"""Headers that the browser adds to a rendered page, which are stored with it and read by extraction."""

DATA_REQUESTS_HEADER = "x-pagelake-data-requests"
"""How often the page's scripts asked a server for data."""

CUT_SHORT_HEADER = "x-pagelake-cut-short"
"""Present if the page was still growing when its time ran out."""

FAILED_REQUEST_HEADER = "x-pagelake-failed-request"
"""Names a request to the page's own site that failed, though the page showed something."""
