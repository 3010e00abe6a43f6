"""Typed records from the schema.org and Open Graph markup that a page carries."""
