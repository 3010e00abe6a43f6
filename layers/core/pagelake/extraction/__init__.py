"""Pure extraction: a page and a map in, outcomes out. No network, clock or storage."""
