"""Turns stored bundles into committed rows."""
