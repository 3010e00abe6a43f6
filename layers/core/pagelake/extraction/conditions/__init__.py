"""Conditions decide whether a pipeline goes on with a page."""
