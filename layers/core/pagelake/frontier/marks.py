"""Compares new entries with those that a job already has for the same URLs."""

from collections.abc import Callable, Sequence

from pagelake.frontier.entry import RENDER_AGAIN, Entry, url_key
from pagelake.ports import Item, State


class Marks:
    """Serves one addition. `limits_depth` says whether an entry's crawl has a depth limit."""

    def __init__(self, state: State, limits_depth: Callable[[Entry], bool]) -> None:
        self._state = state
        self._limits_depth = limits_depth
        self.waiting: list[Item] = []
        """To-do, so their hosts must be woken: whoever added one earlier may have died before doing so."""
        self.queued = 0

    def unseen(self, items: Sequence[Item]) -> list[Item]:
        """Returns those with no entry yet. One that outranks its URL's entry takes that entry's place."""
        stored = self._state.get_many((item.partition, item.key) for item in items) if items else {}
        unseen, contested = [], []
        for item in items:
            known = stored.get((item.partition, item.key))
            if known is None:
                unseen.append(item)
            elif not self._outranks(item, known):
                self.waiting += [known] if known.due else []
            elif self._state.replace(item, known.version):
                self.waiting.append(item)
                self.queued += not known.due
            else:
                contested.append(item)
        return unseen + self.unseen(contested) if contested else unseen

    def create(self, items: Sequence[Item]) -> None:
        created = self._state.create_many(items)
        self.waiting += created
        self.queued += sum(item.value.get("kind") != "recheck" for item in created)
        if len(created) < len(items):
            won = {item.key for item in created}
            self.unseen([item for item in items if item.key not in won])

    def _outranks(self, item: Item, known: Item) -> bool:
        new, old = item.value, known.value
        if "kind" in new:
            return False
        if new.get("depth", 0) < old.get("depth", 0) and self._limits_depth(Entry.of(item)):
            # A shorter way to a page puts more of its links within the limit.
            return True
        # A URL that the user gave a context keeps it, though another's redirect came there first.
        return "via" in old and "via" not in new and "start" in new and bool(new.get("context"))


def lower_to_known_depths(state: State, taken: Sequence[Item]) -> None:
    """A page may have been reached by a shorter way since it was queued for the browser."""
    further = {
        (item.partition, url_key(item.value["url"])): item
        for item in taken
        if item.value.get("again") == RENDER_AGAIN and item.value.get("depth")
    }
    for key, first in state.get_many(further).items() if further else ():
        value = further[key].value
        value["depth"] = min(value["depth"], first.value.get("depth", 0))


def may_be_outranked(entry: Entry, limits_depth: Callable[[Entry], bool]) -> bool:
    return bool(entry.via) or (entry.depth > 0 and limits_depth(entry))
