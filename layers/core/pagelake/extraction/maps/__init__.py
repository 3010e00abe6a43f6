"""The map language: named fields, and where on a page each one's value is."""
