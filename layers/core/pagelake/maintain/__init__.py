"""Upkeep: restoring lost work, compaction and retention."""
