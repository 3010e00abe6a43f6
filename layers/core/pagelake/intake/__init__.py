"""Turns messages and URL lists into jobs and frontier entries."""
