"""Finds a page's main content: a small trained model judges each unit, and rules make a document of it."""

import json
from functools import cache
from pathlib import Path

from pagelake.extraction.documents.blocks import Outline, Unit
from pagelake.extraction.documents.choice import choose
from pagelake.extraction.documents.features import COLUMNS, columns_of
from pagelake.extraction.documents.forest import Forest
from pagelake.extraction.documents.layout import Layout
from pagelake.extraction.documents.signals import signals_of
from pagelake.extraction.documents.stated import Stated
from pagelake.extraction.documents.tidy import tidy

MODEL_FILE = Path(__file__).with_name("content_model.json")


@cache
def trained_forest() -> Forest:
    return Forest(json.loads(MODEL_FILE.read_bytes()), COLUMNS)


def described(outline: Outline, stated: Stated) -> tuple[Layout, list[bytes]]:
    """The outline's layout, and the columns that the model is trained on and run on."""
    layout = Layout(outline, stated.title or "")
    return layout, columns_of(layout, signals_of(stated.page.url))


def main_units(outline: Outline, stated: Stated, forest: Forest | None = None) -> list[Unit]:
    if not outline.units:
        return []
    layout, columns = described(outline, stated)
    kept = choose(layout, (forest or trained_forest()).chances(columns))
    return tidy([unit for unit, keep in zip(outline.units, kept, strict=True) if keep])
