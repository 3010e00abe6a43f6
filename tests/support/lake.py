"""A configuration folder and a lake, driven through the command line."""

import contextlib
import io
import json
import subprocess
import sys
from typing import NamedTuple

from pagelake.cli import main

TITLE_SCHEMA = "{type: object, required: [title], x-key: [title], properties: {title: {type: string}}}"
TITLE_MAP = "schema_id: item\nmap: {fields: [{name: title, css: h1}]}\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str


def page(title, *links):
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    return f"<!doctype html><title>Shop</title><h1>{title}</h1><p>{anchors}</p>"


class Lake:
    def __init__(self, folder):
        self.folder = folder
        self.config, self.path = folder / "config", folder / "lake"
        self.config.mkdir(parents=True, exist_ok=True)

    def write(self, name, text):
        path = self.config / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return self

    def map_titles(self, host="127.0.0.1", extra=""):
        """The table `item` gets each page's h1."""
        return self.write("schemas/item.yaml", TITLE_SCHEMA).write(f"maps/{host}.yaml", TITLE_MAP + extra)

    def arguments(self, *words):
        return [*map(str, words), "--config", str(self.config), "--lake", str(self.path)]

    def cli(self, *words):
        out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = main(self.arguments(*words))
        out.flush()
        return Result(code, out.buffer.getvalue().decode(), err.getvalue())

    def spawn(self, *words, **options):
        command = [sys.executable, "-m", "pagelake", *self.arguments(*words)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)

    def run(self, *words):
        """`run` at full speed on loopback, unless the words say otherwise."""
        return self.cli("run", "--allow-private", "--rate", 0, *words)

    def rows(self, sql):
        result = self.cli("query", sql, "--format", "jsonl")
        assert result.code == 0, result.err
        return [json.loads(line) for line in result.out.splitlines()]

    def column(self, sql):
        return [next(iter(row.values())) for row in self.rows(sql)]

    def titles(self):
        return self.column("SELECT title FROM item ORDER BY title")

    def outcomes(self, origin=""):
        """Each URL's latest (status, reason), without the origin."""
        rows = self.rows("SELECT page_url, status, reason FROM pages ORDER BY fetched_at")
        return {row["page_url"].removeprefix(origin): (row["status"], row["reason"]) for row in rows}
