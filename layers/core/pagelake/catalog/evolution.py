"""Which changes to a schema its stored rows can bear."""

from pagelake.schema.columns import Column, ColumnType, ListOf, Struct


class IncompatibleError(ValueError):
    """The change would break or misread stored rows. `path` is the field's, by name."""

    def __init__(self, message: str, path: tuple[str, ...]) -> None:
        super().__init__(message)
        self.path = path


def evolve(
    stored: tuple[Column, ...],
    wanted: tuple[Column, ...],
    used: tuple[Column, ...],
    path: tuple[str, ...] = (),
) -> tuple[Column, ...]:
    """The table's columns after the change: the wanted ones, then those that only older rows fill.

    `used` are the columns of the schema as it last was; `stored` also has those it dropped before.
    """
    before = {column.name.lower(): column for column in stored}
    in_use = {column.name: column.type for column in used}
    names = {column.name.lower() for column in wanted}
    dropped = [name for name in in_use if name.lower() not in names]
    merged = []
    for column in wanted:
        old, place = before.get(column.name.lower()), (*path, column.name)
        if old is None and dropped:
            message = (
                f'drops "{".".join((*path, dropped[0]))}" and adds "{".".join(place)}", which is a rename'
            )
            raise IncompatibleError(f"{message} (if they are unrelated, make one change at a time)", place)
        if old and old.name != column.name:
            raise IncompatibleError(f'renames "{".".join((*path, old.name))}" to "{".".join(place)}"', place)
        type = _evolve_type(old.type, column.type, in_use.get(column.name), place) if old else column.type
        merged.append(Column(column.name, type))
    return (*merged, *(column for column in stored if column.name.lower() not in names))


def _evolve_type(
    stored: ColumnType, wanted: ColumnType, used: ColumnType | None, path: tuple[str, ...]
) -> ColumnType:
    if isinstance(stored, Struct) and isinstance(wanted, Struct):
        return Struct(
            evolve(stored.fields, wanted.fields, used.fields if isinstance(used, Struct) else (), path)
        )
    if isinstance(stored, ListOf) and isinstance(wanted, ListOf):
        return ListOf(
            _evolve_type(stored.item, wanted.item, used.item if isinstance(used, ListOf) else None, path)
        )
    if stored != wanted:
        raise IncompatibleError(f'changes "{".".join(path)}" from {_words(stored)} to {_words(wanted)}', path)
    return stored


def _words(type: ColumnType) -> str:
    if isinstance(type, ListOf):
        return f"a list of {_words(type.item)}"
    return "object" if isinstance(type, Struct) else type
