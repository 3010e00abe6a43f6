"""Chooses the units that are a page's main content."""

from pagelake.extraction.documents import hints
from pagelake.extraction.documents.blocks import Outline, Unit


def main_units(outline: Outline) -> list[Unit]:
    for box in outline.boxes:
        if box.hints & hints.BIT["<main>"]:
            return outline.units[box.start : box.end]
    return outline.units
