"""The `schema_org` extractor: one typed record for the item that a page is about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pagelake.config.strict import Strict
from pagelake.extraction.extractor import Memory, Passage, Result, Scope
from pagelake.extraction.outcome import ExtractionError
from pagelake.extraction.page import Page
from pagelake.extraction.records import checked_result
from pagelake.extraction.schema_org import open_graph, readers
from pagelake.extraction.schema_org.items import Item
from pagelake.extraction.schema_org.json_ld import json_ld_items
from pagelake.extraction.schema_org.main_item import NoMainItemError, main_items
from pagelake.extraction.schema_org.microdata import element_items
from pagelake.extraction.schema_org.readers import IsThisPage, Record
from pagelake.extraction.schema_org.schemas import BY_TYPE
from pagelake.extraction.schema_org.subject import Subject


class Params(Strict):
    type: Literal["Product", "Recipe", "Article", "JobPosting", "Event"]
    """The schema.org type to read, with its subtypes. Rows land in `schema_org_<type>`."""


@dataclass(frozen=True)
class _Kind:
    types: str
    substance: tuple[str, ...]
    read: Callable[[Item, IsThisPage], Record]
    read_tags: Callable[[open_graph.OpenGraph], Record | None] = lambda _: None


_KINDS = {
    "Product": _Kind(
        "Product ProductGroup ProductModel IndividualProduct SomeProducts ProductCollection Vehicle Car "
        "Motorcycle MotorizedBicycle BusOrCoach Drug DietarySupplement",
        ("offers", "hasvariant", "price"),
        readers.product,
        open_graph.product,
    ),
    "Recipe": _Kind("Recipe", ("recipeingredient", "ingredients"), readers.recipe),
    "Article": _Kind(
        "Article NewsArticle AnalysisNewsArticle AskPublicNewsArticle BackgroundNewsArticle "
        "OpinionNewsArticle "
        "ReportageNewsArticle ReviewNewsArticle AdvertiserContentArticle SatiricalArticle ScholarlyArticle "
        "MedicalScholarlyArticle TechArticle APIReference Report SocialMediaPosting BlogPosting "
        "LiveBlogPosting DiscussionForumPosting",
        ("datepublished", "author", "articlebody"),
        readers.article,
        open_graph.article,
    ),
    "JobPosting": _Kind("JobPosting", ("description", "dateposted"), readers.job_posting),
    "Event": _Kind(
        "Event BusinessEvent ChildrensEvent ComedyEvent ConferenceEvent CourseInstance DanceEvent "
        "EducationEvent EventSeries ExhibitionEvent Festival FoodEvent Hackathon LiteraryEvent MusicEvent "
        "PerformingArtsEvent SaleEvent ScreeningEvent SocialEvent SportsEvent TheaterEvent VisualArtsEvent",
        ("startdate",),
        readers.event,
    ),
}
_WITH_PRICE = ("high_price", "currency")
_SAYS_NOTHING = {"url", "image", "rating", "best_rating", "rating_count", "review_count"}
_MAX_STATEMENTS = 8
_MAX_ITEMS = 20_000


class SchemaOrg:
    def __init__(self, type: str, locale: str | None) -> None:
        self._type = type
        self._kind = _KINDS[type]
        self._types = frozenset(self._kind.types.lower().split())
        self._locale = locale
        self.schemas = (BY_TYPE[type.lower()],)

    def extract(self, page: Page, passages: Sequence[Passage] | None, memory: Memory) -> Result:
        document = page.document
        tags = open_graph.OpenGraph(document)
        subject = Subject(document, page.url, tags)
        items = [*json_ld_items(document, self._types), *element_items(document, self._types)]
        if len(items) > _MAX_ITEMS:
            raise ExtractionError(f"the page states more than {_MAX_ITEMS:,} {self._type} items")
        try:
            main = main_items(items, subject, self._kind.substance)[:_MAX_STATEMENTS] if items else []
        except NoMainItemError as error:
            main, reason = [], f"of schema.org {self._type} items, the page has {error}"
        else:
            reason = f"the page states no schema.org {self._type}"
        records = [self._kind.read(item, subject.is_this_page) for item in main]
        tagged = self._kind.read_tags(tags)
        # Listings carry their site's usual og:type, so only a price shows that the tags mean one item.
        if tagged and (main or not items or tagged.get("price")):
            records.append(tagged)
        record = self._merged(records, subject.base_url)
        if not record.keys() - _SAYS_NOTHING:
            return Result(reason=reason, lacks_fields=not items)
        return checked_result([record], self.schemas[0], page, "schema_org", self._locale)

    def _merged(self, records: list[Record], base_url: str) -> Record:
        """Each field from the first statement with a readable value; failing that, the one to report."""
        merged: Record = {}
        read: Record = {}
        for record in records:
            values = self.schemas[0].check(record, base_url=base_url, locale=self._locale).record or {}
            other_price = "price" in read and values.get("price") not in (None, read["price"])
            for name, raw in record.items():
                if raw is None or name in read or (other_price and name in _WITH_PRICE):
                    continue
                if values[name] is not None:
                    merged[name], read[name] = raw, values[name]
                merged.setdefault(name, raw)
        return merged


def build(params: Params, scope: Scope) -> SchemaOrg:
    return SchemaOrg(params.type, scope.locale)
