"""Brings pages that other tools saved into the lake."""
