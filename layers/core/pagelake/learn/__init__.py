"""Writes and mends maps from the values that pages are known to hold. No network, storage or model."""
