"""Fetches pages with a browser, and decides which pages need one."""
