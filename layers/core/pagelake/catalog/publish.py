"""Puts a configuration in force: check it, update the tables, then let workers see it."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path

from pagelake.catalog.evolution import IncompatibleError, evolve
from pagelake.catalog.snapshots import Snapshot, Snapshots
from pagelake.catalog.store import Head, content_key, dump_tables, read_head, read_tables, replace_head
from pagelake.config.config import Config
from pagelake.config.problems import Problem
from pagelake.errors import ConfigError
from pagelake.ports import Ports
from pagelake.tables.layout import Table

UpdateTables = Callable[[Mapping[str, Table]], None]
"""Makes an outside catalog match these tables, through `tables.views`."""


def publish(
    ports: Ports,
    files: Mapping[str, bytes],
    update_tables: UpdateTables | None = None,
    uploaded_at: float | None = None,
) -> Snapshot:
    """Raises ConfigError, and then changes nothing. Pages extracted since `uploaded_at` are done again."""
    head, source = read_head(ports), _digest(files)
    if head.source != source or update_tables or not head.version:
        from pagelake.catalog.check import check_config

        config = check_config(files)
        while not (published := _try_to_publish(ports, config, source, update_tables, uploaded_at)):
            pass
        head = published
    if head.redo_since is not None:
        from pagelake.catalog.redo import redo_since

        redo_since(ports, head.redo_since, head.generation)
        replace_head(ports, head._replace(redo_since=None))
    return Snapshots(ports).current()


def advance(ports: Ports) -> int:
    """Start a new generation of the same configuration, whose extractions then beat all earlier ones."""
    while True:
        head = read_head(ports)
        if advanced := replace_head(ports, head._replace(generation=head.generation + 1)):
            return advanced.generation


def check_evolution(config: Config, ports: Ports) -> None:
    """Raises the ConfigError that publishing would, if the stored tables cannot follow the schemas."""
    evolved_tables(config, read_tables(ports.objects, read_head(ports)))


def evolved_tables(config: Config, stored: Mapping[str, Table]) -> dict[str, Table]:
    """The lake's tables under this configuration. A table outlives its schema, and so do its types."""
    from pagelake.extraction.engine import Engine

    tables, faults = dict(stored), []
    for name, schema in Engine(config).schemas().items():
        old = stored.get(name, Table(()))
        try:
            columns = evolve(old.columns, schema.columns, () if schema.builtin else old.declared)
        except IncompatibleError as error:
            faults.append(_refusal(config, name, error))
            continue
        compared = tuple(column.name for column in schema.columns if column.name not in schema.volatile)
        tables[name] = Table(columns, schema.key, compared, schema.columns)
    if faults:
        raise ConfigError("\n".join(faults))
    return tables


def _try_to_publish(
    ports: Ports, config: Config, source: str, update_tables: UpdateTables | None, uploaded_at: float | None
) -> Head | None:
    """None if another publisher came between."""
    last = read_head(ports)
    tables = evolved_tables(config, read_tables(ports.objects, last))
    if update_tables:
        update_tables(tables)
    dumped = {"config": config.dump(), "tables": dump_tables(tables)}
    keys = {kind: content_key(kind, data) for kind, data in dumped.items()}
    head = last._replace(config_key=keys["config"], tables_key=keys["tables"])
    if head != last:
        for kind, data in dumped.items():
            ports.objects.put(keys[kind], data)
        pending = [since for since in (last.redo_since, uploaded_at) if since is not None]
        head = head._replace(generation=last.generation + 1, redo_since=min(pending, default=None))
    return replace_head(ports, head._replace(source=source))


def _refusal(config: Config, name: str, error: IncompatibleError) -> str:
    message = (
        f'this {error}, which the stored table "{name}" cannot follow. Give the schema a new name, '
        f'such as "{name}_v2", point the maps at it, and fill it with `pagelake reprocess`'
    )
    if name not in config.schema_files:
        return f"a built-in schema {error}: make a new lake, copy raw/ into it, and run `pagelake reprocess`"
    path = ("schema", *(step for field in error.path for step in ("items", "properties", field)))
    return config.document(config.schema_files[name]).describe(Problem(message, path))


def _digest(files: Mapping[str, bytes]) -> str:
    # An upgrade can bring other checks and built-in tables, and it gives this file a new time.
    digest = hashlib.sha256(str(Path(__file__).stat().st_mtime_ns).encode())
    for name in sorted(files):
        digest.update(f"{name!r}{len(files[name])}:".encode() + files[name])
    return digest.hexdigest()
