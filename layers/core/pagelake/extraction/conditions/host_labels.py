"""The `host_labels` condition."""

from pagelake.extraction.conditions.condition import Condition, Setting
from pagelake.extraction.conditions.labels import LabelCondition, LabelTests


class Params(LabelTests):
    """Tests the `labels` in the host's file."""


def build(params: Params, setting: Setting) -> Condition:
    return LabelCondition(params, lambda _: setting.host_labels)
