"""The messages of the URL queue."""

from collections.abc import Callable
from typing import Annotated, Any

import orjson
from pydantic import Field

from pagelake.config.job_options import JobOptions
from pagelake.config.problems import Problem, problems_of
from pagelake.config.settings import Texts
from pagelake.config.strict import validated

# A job and each of its URLs must fit in one item of the state.
MAX_OPTIONS_BYTES = 120_000
MAX_CONTEXT_BYTES = 60_000


class UrlMessage(JobOptions):
    """Starts a job."""

    urls: Texts = ()
    """URLs to fetch, or s3:// addresses of lists."""
    url: str | None = None
    """One URL."""
    job: Annotated[str, Field(max_length=200)] | None = None
    """A name for the job. Every message starts a new one."""
    id: Annotated[str, Field(pattern=r"^[\w.:@+=-]{1,200}$")] | None = None
    """The job's id, where sending a message twice must start only one job."""

    @property
    def addresses(self) -> list[str]:
        return [*self.urls, *([self.url] if self.url else [])]

    @property
    def options(self) -> JobOptions:
        stated = self.model_fields_set & JobOptions.model_fields.keys()
        return JobOptions.model_construct(**{name: getattr(self, name) for name in stated})


def read_message(data: Any) -> UrlMessage:
    """Raises ValueError with the cause."""
    message = validated(UrlMessage, {"urls": data} if isinstance(data, list) else data)
    if not message.addresses:
        raise Problem('it has no "urls"')
    check_sizes(message.options)
    return message


def describe_fault(error: ValueError, spell: Callable[[str], str] = str) -> str:
    """Each fault after its key, which `spell` can give in the words of another interface."""
    faults = problems_of(error)
    return "; ".join(
        f"{spell(str(each.path[0]))}: {each.message}" if each.path else each.message for each in faults
    )


def check_sizes(options: JobOptions) -> None:
    if len(orjson.dumps(options.context)) > MAX_CONTEXT_BYTES:
        raise ValueError(f"the context is larger than {MAX_CONTEXT_BYTES} bytes")
    if len(options.model_dump_json().encode()) > MAX_OPTIONS_BYTES:
        raise ValueError(f"pipelines, labels and patterns together are larger than {MAX_OPTIONS_BYTES} bytes")
