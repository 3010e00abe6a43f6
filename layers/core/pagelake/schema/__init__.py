"""Data schemas: column types, value conversion and validation."""
