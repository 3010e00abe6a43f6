"""The `url_labels` condition."""

from pagelake.extraction.conditions.condition import Condition, Setting
from pagelake.extraction.conditions.labels import LabelCondition, LabelTests


class Params(LabelTests):
    """Tests the `labels` that the job gave the URL."""


def build(params: Params, setting: Setting) -> Condition:
    return LabelCondition(params, lambda page: page.labels)
