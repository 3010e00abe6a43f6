"""Relearns a map after a redesign, from what the same URLs gave before."""
