"""Checks uploaded configuration and publishes it as snapshots and tables."""
