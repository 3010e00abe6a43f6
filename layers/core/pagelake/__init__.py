"""URLs in, trustworthy tables out."""
