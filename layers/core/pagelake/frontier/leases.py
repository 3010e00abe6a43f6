"""One worker at a time holds a host, whatever the job or lane. Its record carries the pacing."""

from dataclasses import asdict, dataclass, field

from pagelake.frontier.wakeups import WakeUp
from pagelake.ports import Item, Ports

_KEEP_SECONDS = 7 * 86400
_MOST_WAITING = 200
# The last holder asks again this much later, so that jobs take a host in turns.
YIELD_SECONDS = 1.0


@dataclass(slots=True)
class Pace:
    not_before: float = 0
    last_sent: float = 0
    """No request began later, so that a longer interval, once known, can count from here."""
    interval: float = 0
    """The seconds between requests that last applied."""
    slowdown: float = 0
    """The seconds between requests that 429 and 503 answers have forced."""
    refusals: int = 0
    """Such answers in a row."""
    silences: int = 0
    """Requests in a row that got no answer."""


@dataclass(slots=True)
class _Record:
    pace: Pace
    owner: str | None = None
    until: float = 0
    last_job: str = ""
    last_lane: str = ""
    waiting: list[list[str]] = field(default_factory=list)
    unfinished: dict[str, int] = field(default_factory=dict)
    """By job and lane, turns that began and never ended. It is raised before any page is touched."""


class Lease:
    def __init__(self, ports: Ports, wake_up: WakeUp) -> None:
        self._ports = ports
        self._wake_up = wake_up
        self._key = f"host#{wake_up.host}", "lease"
        self._name = f"{wake_up.lane}#{wake_up.job}"
        self._until = 0.0
        self._written: tuple[_Record, str | None] = _Record(Pace()), None
        self.pace = Pace()
        self.crashes = 0

    def take(self, until: float, interval: float) -> bool:
        """False if the host is busy; its holder then sends this wake-up again when it lets go."""
        job, _, lane = self._wake_up
        while True:
            record, version = self._read()
            now = self._ports.now()
            if record.owner and record.until > now and self._ports.is_alive(record.owner):
                known = (record.last_job, record.last_lane) == (job, lane) or [job, lane] in record.waiting
                if known:
                    return False
                if len(record.waiting) >= _MOST_WAITING:
                    self._ports.queues.send(lane, [self._wake_up.to_json()], 60)
                    return False
                record.waiting.append([job, lane])
                if self._write(record, version):
                    return False
                continue
            pace = record.pace
            if record.owner:
                # The holder died, perhaps just after a request.
                pace.last_sent = min(now, record.until)
                pace.not_before = max(pace.not_before, pace.last_sent + max(pace.interval, interval))
            if record.last_job != job:
                pace.refusals = pace.silences = 0
            crashes = record.unfinished.pop(self._name, 0)
            record.unfinished = {**dict(list(record.unfinished.items())[-50:]), self._name: crashes + 1}
            record.owner, record.until = self._ports.owner, until
            record.last_job, record.last_lane = job, lane
            if self._write(record, version):
                self.pace, self.crashes, self._until = pace, crashes, until
                return True

    def release(self, finished: bool) -> bool:
        """Store the pace and wake the next in line. True if there was one."""
        # Unless another has joined the line, the record is as `take` wrote it.
        record, version = self._written
        while (record.owner, record.until) == (self._ports.owner, self._until):
            record.owner, record.pace = None, self.pace
            if finished:
                record.unfinished.pop(self._name, None)
                if self.crashes > 1:
                    record.unfinished[self._name] = self.crashes - 1
            following, record.waiting = record.waiting[:1], record.waiting[1:]
            if self._write(record, version):
                return self._wake(following)
            record, version = self._read()
        return False

    def pass_on(self) -> None:
        """Wake the next in line on behalf of a wake-up that turned out to need no turn."""
        while True:
            record, version = self._read()
            if record.owner or not record.waiting:
                return
            following, record.waiting = record.waiting[:1], record.waiting[1:]
            if self._write(record, version):
                self._wake(following)
                return

    def _wake(self, following: list[list[str]]) -> bool:
        for other_job, lane in following:
            wake_up = WakeUp(other_job, self._wake_up.host, "render" if lane == "render" else "fetch")
            self._ports.queues.send(wake_up.lane, [wake_up.to_json()])
        return bool(following)

    def _read(self) -> tuple[_Record, str | None]:
        item = self._ports.state.get(*self._key)
        if item is None:
            return _Record(Pace()), None
        return _Record(**{**item.value, "pace": Pace(**item.value["pace"])}), item.version

    def _write(self, record: _Record, version: str | None) -> bool:
        item = Item(*self._key, asdict(record), expires=self._ports.now() + _KEEP_SECONDS)
        if stored := self._ports.state.replace(item, version):
            self._written = record, item.version
        return stored
