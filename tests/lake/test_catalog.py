import shutil
from copy import deepcopy

import pytest

from pagelake.catalog.snapshots import Snapshots
from pagelake.errors import ConfigError, PagelakeError
from pagelake.ports import update
from tests.support.tables import PRODUCT, StoredLake, items, page, shop_files

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def product(**fields):
    properties = {name: each for name, each in (PRODUCT["properties"] | fields).items() if each}
    return {"type": "object", "properties": properties}


def nested(**fields):
    inner = {"type": "object", "properties": fields}
    return product(seller=inner, offers={"type": "array", "items": inner})


def test_the_generation_rises_with_each_change_and_rollback_and_not_otherwise(lake):
    files = [shop_files(), shop_files("li.x"), shop_files("li.x"), shop_files()]
    assert [lake.publish(each).generation for each in files] == [1, 2, 2, 3]


def test_a_bad_upload_or_a_failure_to_update_the_tables_leaves_the_last_in_force(lake):
    def unavailable(tables):
        raise ConnectionError

    with pytest.raises(ConfigError):
        lake.publish(shop_files("li["))
    with pytest.raises(ConnectionError):
        lake.publish(shop_files("li.x"), update_tables=unavailable)
    assert Snapshots(lake.ports).current().generation == 1


def test_a_publisher_that_is_overtaken_is_checked_against_the_winner(lake):
    def overtake(tables):
        lake.publish(shop_files(schema=product(weight=TEXT)))

    with pytest.raises(ConfigError, match="weight"):
        lake.publish(shop_files(schema=product(weight=NUMBER)), update_tables=overtake)


def test_added_fields_are_null_in_old_files_at_any_depth_and_after_compaction(tmp_path):
    def files(*names):
        each = shop_files(schema=nested(**dict.fromkeys(names, TEXT)))
        each["schemas/product.json"]["properties"] |= dict.fromkeys(names, TEXT)
        inner = [{"name": name, "css": ".sku"} for name in names]
        fields = [
            *inner,
            {"name": "seller", "fields": inner},
            {"name": "offers", "root": "li", "item": {"fields": inner}},
        ]
        each["maps/shop.example.json"] = {"schema_id": "product", "map": {"fields": fields}}
        return each

    lake = StoredLake(tmp_path, files("name"))
    lake.land(page("old", "j", 0, {"a": 1}))
    lake.publish(files("city", "name"))
    lake.land(page("new", "j", 0, {"b": 1}))
    old, new = {"city": None, "name": "a"}, {"city": "b", "name": "b"}
    for _ in range(2):
        assert lake.rows("SELECT city, seller, offers FROM product ORDER BY name") == [
            (None, old, [old]),
            ("b", new, [new]),
        ]
        lake.compact()


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        (product(), product(price=TEXT), 'changes "price" from integer to string'),
        (product(), product(price={"type": "array", "items": NUMBER}), "from integer to a list of number"),
        (product(), product(price=None, cost=NUMBER), 'drops "price" and adds "cost"'),
        (product(), product(price=None, Price={"type": "integer"}), 'renames "price" to "Price"'),
        (nested(a=TEXT), nested(a=NUMBER), 'changes "seller.a" from string to number'),
        (nested(a=TEXT), nested(b=TEXT), 'drops "seller.a" and adds "seller.b"'),
    ],
)
def test_a_rename_or_type_change_is_refused_even_after_the_schema_was_deleted(
    tmp_path, before, after, complaint
):
    lake = StoredLake(tmp_path, {"schemas/product.json": before})
    for _ in range(2):
        with pytest.raises(ConfigError) as refusal:
            lake.publish({"schemas/product.json": after})
        assert all(
            part in str(refusal.value) for part in ("product.json", complaint, "product_v2", "reprocess")
        )
        lake.publish({})


def test_a_dropped_field_keeps_its_column_and_type_and_is_no_change(lake):
    lake.land(page("1", "0", 0, {"a": 1}))
    lake.publish(shop_files(schema=product(price=None), fields=["sku"]))
    lake.land(page("1", "1", 1, {"a": 1}))
    assert lake.rows("SELECT price FROM product_history ORDER BY job_id") == [(1,), (None,)]
    assert lake.rows("SELECT change FROM product_changes") == [("added",)]
    lake.publish({"schemas/product.json": product(price=None, colour=TEXT)})
    with pytest.raises(ConfigError, match="from integer to string"):
        lake.publish({"schemas/product.json": product(price=TEXT, colour=TEXT)})


def test_the_way_forward_works(lake):
    lake.land(page("1", "j", 0, {"a": 1}))
    files = deepcopy(shop_files())
    files["pagelake.json"]["pipelines"][0]["steps"][0]["params"]["params"]["schema_id"] = "product_v2"
    lake.publish(files | {"schemas/product_v2.json": product(price=TEXT)})
    lake.reprocess()
    assert lake.rows("SELECT price FROM product_v2") == [("1",)]
    assert lake.rows("SELECT price FROM product") == []


def test_generations_and_types_survive_the_loss_of_the_state(lake, tmp_path):
    lake.publish(shop_files("li.item"))
    lake.land(page("1", "j", 0, items({"a": 1}) + items({"b": 2}, "new")))
    shutil.copytree(lake.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("state"))
    with pytest.raises(ConfigError):
        StoredLake(tmp_path / "copy", shop_files(schema=product(price=TEXT)))
    copy = StoredLake(tmp_path / "copy", shop_files("li.new"))
    assert copy.reprocess().generation == 4
    assert copy.rows("SELECT sku FROM product") == [("b",)]


def test_a_newer_format_is_refused(lake):
    lake.land(page("1", "j", 0, {"a": 1}))
    [file] = lake.files("pages/*/*")
    newer = file.rename(file.with_name(file.name.replace(".v1.", ".v2.")))
    for attempt in (lambda: lake.rows("SELECT * FROM product"), lake.compact):
        with pytest.raises(PagelakeError, match=r"format 2.*upgrade"):
            attempt()
    newer.rename(file)
    update(lake.ports.state, "catalog", "head", lambda head: head | {"format": 2})
    with pytest.raises(PagelakeError, match=r"catalog has format 2.*upgrade"):
        lake.publish(shop_files())
