"""A worker's process: the real adapters behind calls that take virtual time, and can fail."""

import re
from functools import partial

from pagelake.ports import Ports
from tests.simulation.faults import Point
from tests.simulation.scheduler import Crashed
from tests.simulation.shop import LIST_BUCKET

_BATCHES = {"put_many", "create_many", "delete_many", "delete"}
_WRITES = {*_BATCHES, "put", "put_file", "replace", "delete_if"}


class OutageError(OSError):
    pass


class Process:
    def __init__(self, world, stage):
        self.name = f"{stage}-{len(world.processes)}"
        self.is_dead = self.has_failed = False
        self._world, self._stage = world, stage
        world.processes[self.name] = self
        side = world.side
        self.ports = Ports(
            _Store(self, side.ports.objects),
            _Store(self, side.ports.state),
            self,
            side.ports.read_secret,
            self.name,
            lambda owner: side.remote or not world.processes[owner].is_dead,
            world.scheduler.now,
            side.remote,
        )

    def send(self, queue, bodies, delay=0):
        self._write("send", queue, list(bodies), partial(self._world.send, queue, delay=delay))

    def call(self, store, name, *arguments, **options):
        world = self._world
        if name == "open":
            # A folder has no buckets, so on both sides the list is read from the lake.
            arguments = (arguments[0].removeprefix(LIST_BUCKET), *arguments[1:])
        if name not in _WRITES:
            self._travel()
            result = getattr(store, name)(*arguments, **options)
            return iter(world.dated(result)) if name == "list" else result
        first, *others = arguments
        is_batch = name in _BATCHES
        parts = list(first) if is_batch else [arguments[:2] if name == "delete_if" else first]

        def apply(some):
            result = getattr(store, name)(some if is_batch else first, *others, **options)
            world.written(name, some)
            return result

        return self._write(name, _target(parts[0]), parts, apply) if parts else apply(parts)

    def reach(self, call, target, moment):
        """A point at which the process may die."""
        self.check()
        if blow := self._world.faults.strikes(Point(self._stage, call, target, moment)):
            self.has_failed = True
            self._world.log(self.name, blow, moment, call, target)
            if blow == "error" and call != "request":
                raise OutageError(f"{call} failed")
            self.is_dead = True
            raise Crashed

    def check(self):
        if self.is_dead:
            raise Crashed

    def kill(self):
        self.is_dead = self.has_failed = True

    def _write(self, call, target, parts, apply):
        """A batch is not atomic: it is written in two parts, of any items, and others run in between."""
        faults, results = self._world.faults, []
        halves = [parts]
        if len(parts) > 1 and not faults.is_clean:
            chosen = set(faults.random.sample(range(len(parts)), len(parts) // 2))
            halves = [
                [part for n, part in enumerate(parts) if (n in chosen) == half] for half in (True, False)
            ]
        for moment, half in zip(("before", "halfway"), halves, strict=False):
            self._travel()
            self.reach(call, target, moment)
            results.append(apply(half))
            self._world.log(self.name, call, target, *map(_name, half))
        self.reach(call, target, "after")
        return [item for result in results for item in result] if call == "create_many" else results[0]

    def _travel(self):
        self.check()
        self._world.scheduler.sleep(self._world.faults.latency())
        self.check()


class _Store:
    def __init__(self, process, store):
        self._process, self._store = process, store

    def __getattr__(self, name):
        return partial(self._process.call, self._store, name)


def _name(part):
    if isinstance(part, str):
        return part
    return (
        " ".join(part)
        if isinstance(part, tuple)
        else f"{part.partition} {part.key} {part.value.get('url', '')}"
    )


def _target(part):
    """The kind of thing written: a key with its identifiers left out."""
    if isinstance(part, str):
        folder, name = part.split("/")[:2]
        if folder == "tables":
            return f"tables/{name if name == 'pages' or name[0] == '_' else 'rows'}"
        return folder if folder == "raw" else f"{folder}/{name}"
    partition, key = part[:2] if isinstance(part, tuple) else (part.partition, part.key)
    family = partition.partition("#")[0]
    return f"{family}/{re.match('[a-z]*', key)[0]}" if family in ("work", "host", "render") else family
