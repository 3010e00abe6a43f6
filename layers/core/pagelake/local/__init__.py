"""The laptop's adapters: a folder, SQLite and DuckDB."""
