"""A seeded shop on several hosts, its configuration, and the jobs of two days."""

import random

from tests.simulation.web import Host, Page, Web

MAIN, BUSY, SLOW, DOWN, TWINS = (f"{name}.shop.example" for name in ("main", "busy", "slow", "down", "twins"))
DEPTH, PAGE_LIMIT = 3, 5
LIST_KEY = "lists/first"
LIST_BUCKET = "s3://lake/"

_KINDS = ["plain"] * 4 + ["scripted"] * 3 + ["flaky", "flaky", "moved", "detour", "unpriced"]
_DEAD_ENDS = ["missing", "broken", "private", "unrenderable", "down", "plain", "plain"]


def configuration(version):
    """The second version adds a field, and rejects other prices."""
    note, most = ("", 90) if version == 1 else (", {name: note, css: p}", 70)
    fields = f"schema_id: item\nfields: [{{name: title, css: h1}}, {{name: price, css: b}}{note}]\n"
    files = {
        "schemas/item.yaml": "type: object\nx-key: [title]\nrequired: [title, price]\nproperties:\n"
        f"  title: {{type: string}}\n  price: {{type: number, maximum: {most}}}\n"
        + ("  note: {type: string}\n" if note else ""),
        f"maps/{MAIN}.yaml": f"{fields}hosts: ['*.shop.example']",
        f"maps/{BUSY}.yaml": f"{fields}fetch: {{rate: 5, concurrency: 3}}",
        f"maps/{TWINS}.yaml": f"{fields}conditions: [{{kind: fingerprint, params: {{selector: p}}}}]",
    }
    return {name: text.encode() for name, text in files.items()}


class Shop:
    def __init__(self, seed, size):
        self._random = random.Random(seed)
        hosts = {
            MAIN: Host(robots_mishaps=self._random.randrange(2)),
            BUSY: Host(interval=0.2, concurrency=3),
            SLOW: Host(crawl_delay=6),
            DOWN: Host(is_down=True),
            TWINS: Host(),
        }
        self.web = Web(hosts, {})
        self._start = f"https://{MAIN}/"
        self._leaves = []
        self._link_pages(size)
        # Enough of them for the section to be sent straight to the browser.
        self._apps = [self._add(f"https://{MAIN}/app/{n}", scripted=True) for n in range(min(size // 2, 6))]

    def first_day(self):
        """The messages by job, and the list that one of them names."""
        twins = [f"https://{TWINS}/twin/{n}" for n in range(3)]
        for number, url in enumerate(twins):
            self.web.pages[url] = Page(
                "Twin", text=" ".join(f"word{n}" for n in range(300)), links=[f"/{number}"]
            )
        many = [f"https://{(MAIN, BUSY)[n % 2]}/many/{n}" for n in range(2 * PAGE_LIMIT)]
        for number, url in enumerate(many):
            self.web.pages[url] = Page("One of many", links=many[number + 1 : number + 3])
        # The target of this redirect is on the list too, with a context of its own.
        moved = self._add(f"https://{BUSY}/old", status=301, location=self._add(f"https://{BUSY}/new"))
        listed = [moved, *self._apps, "not a URL", *twins, self._apps[0], f"https://{BUSY}/new"]
        rows = "".join(f"{url},{'twin' if url in twins else url[-3:]}\n" for url in listed)
        messages = {
            "list": {"urls": [LIST_BUCKET + LIST_KEY]},
            "crawl": self._crawl(),
            "limited": {"url": many[0], "depth": 99, "max_pages": PAGE_LIMIT, "allow_external": True},
            "cancelled": {"urls": [self._add(f"https://{SLOW}/unwanted/{n}") for n in range(3)]},
        }
        return messages, f"url,tag\n{rows}".encode()

    def second_day(self):
        """Prices move, a page breaks, one goes with its links, and one arrives."""
        pages = self.web.pages
        for page in pages.values():
            if self._random.random() < 0.3:
                page.price = self._price()
        gone, broken = self._random.sample(self._leaves, 2)
        del pages[gone]
        pages[broken].status = 500
        for page in pages.values():
            page.links = [link for link in page.links if link != gone]
        pages[self._start].links.append(self._add(f"https://{BUSY}/arrival"))
        return {"recrawl": self._crawl(), "apps": {"urls": self._apps[:2]}}

    def _crawl(self):
        return {"url": self._start, "depth": DEPTH, "allow_external": True, "job": "daily"}

    def _link_pages(self, size):
        """A page has several parents, so the first way to it that is found need not be the shortest."""
        rng = self._random
        parents = [self._add(self._start, price="1")]
        for number in range(size):
            kind = rng.choice(_KINDS if number < size * 0.6 else _DEAD_ENDS) if number < size - 2 else "plain"
            url, linking = self._page(kind, number)
            for parent in dict.fromkeys([rng.choice(parents[-2:]), rng.choice(parents)]):
                self.web.pages[parent].links.append(url)
            if number < size * 0.6:
                parents.append(linking)
                self.web.pages[linking].links += rng.sample(parents, rng.randrange(2))
            elif kind == "plain":
                self._leaves.append(url)

    def _page(self, kind, number):
        """The URL to link to, and that of the page that it ends at."""
        rng = self._random
        host = DOWN if kind == "down" else rng.choice([MAIN, MAIN, BUSY, BUSY, SLOW])
        folder = {"scripted": "app", "unrenderable": "app", "private": "private"}.get(kind, "item")
        url = f"https://{host}/{folder}/p{number}"
        if kind in ("moved", "detour"):
            target = self._add(
                f"https://{host if kind == 'detour' else rng.choice([MAIN, BUSY])}/to/p{number}"
            )
            return self._add(url, status=301 if kind == "moved" else 302, location=target), target
        traits = {
            "scripted": {"scripted": True},
            "unrenderable": {"scripted": True, "breaks_browser": True},
            "flaky": {"mishaps": rng.choices([None, 429, 500, 503], k=rng.randint(1, 2))},
            "unpriced": {"price": "ask us"},
            "missing": {"status": 404},
            "broken": {"status": 500},
        }
        return self._add(url, **traits.get(kind, {})), url

    def _add(self, url, **traits):
        title = url.removeprefix("https://")
        self.web.pages[url] = Page(**{"title": title, "price": self._price(), "text": "In stock", **traits})
        return url

    def _price(self):
        return str(self._random.randrange(1, 100))
