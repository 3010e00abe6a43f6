"""The archive: every outcome of a fetch, in standard WARC bundles."""
