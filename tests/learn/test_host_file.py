import pytest

from pagelake.learn.host_file import Draft, with_drafts


@pytest.mark.parametrize(("params", "schema"), [({}, "item"), ({"validate": False}, None)])
def test_a_hosts_map_is_checked_as_before_once_a_learned_one_joins_it(params, schema):
    step = {"kind": "extractor", "params": {"kind": "host_data_map", "params": params}}
    fields = {"fields": [{"name": "title", "css": "h1"}]}
    data = {"schema_id": "item", "map": fields, "pipelines": [{"steps": [step]}]}
    earlier, _ = with_drafts(data, [Draft("listing", fields)], ["listing"])["pipelines"]
    assert earlier["steps"][0]["params"]["params"].get("schema_id") == schema
