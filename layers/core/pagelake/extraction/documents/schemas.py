"""The built-in tables of documents and their chunks.

`x-volatile` names the columns that may differ between two fetches without the record having changed.
"""

from collections.abc import Sequence

from pagelake.schema.schema import Schema

_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_COUNT = {"type": "integer"}

DOCUMENTS = Schema(
    "documents",
    {
        "type": "object",
        "properties": {
            "url": _TEXT,
            "title": _TEXT,
            "markdown": _TEXT,
            "description": _TEXT,
            "keywords": _TEXTS,
            "described_by": _TEXT,
            "language": _TEXT,
            "author": _TEXT,
            "date": {"type": "string", "format": "date"},
            "links": _TEXTS,
            "content_hash": _TEXT,
            "estimated_tokens": _COUNT,
            "processed_at": {"type": "string", "format": "date-time"},
        },
        "required": ["url", "markdown"],
        "x-key": ["url"],
        "x-volatile": ["links", "processed_at"],
    },
    builtin=True,
)

CHUNKS = Schema(
    "chunks",
    {
        "type": "object",
        "properties": {
            "chunk_id": _TEXT,
            "chunk_index": _COUNT,
            "headings": _TEXTS,
            "text": _TEXT,
            "estimated_tokens": _COUNT,
        },
        "required": ["chunk_id", "text"],
        "x-key": ["chunk_id"],
        "x-volatile": ["chunk_index"],
    },
    builtin=True,
)

SCHEMAS: Sequence[Schema] = (DOCUMENTS, CHUNKS)
