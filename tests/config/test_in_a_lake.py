import pagelake
from tests.support.site import Site


def test_survivors_outlast_reprocessing_and_a_block_page_removes_nothing(cli, write):
    host_file = "schema_id: item\nconditions: [{kind: fingerprint, params: {selector: p}}]\n"
    write({"maps/127.0.0.1.yaml": host_file + "fields: [{name: title, css: h1}]"})
    write({"schemas/item.yaml": "{type: object, properties: {title: {type: string}}}"})
    texts = [" ".join(f"{topic}{n}" for n in range(300)) for topic in "ab"]
    options = {"allow_private": True, "rate": 0, "render": "never"}

    def rows():
        return pagelake.query("SELECT title, page_url FROM item ORDER BY 1").to_pylist()

    with Site({f"/{n}": f"<h1>{n % 2}</h1><p>{texts[n % 2]} {n}" for n in range(6)}) as site:
        assert pagelake.run(map(site.url, site.pages), **options).pages == {"ok": 2, "skipped": 4}
        survivors = rows()
        assert [row["title"] for row in survivors] == ["0", "1"]
        assert cli("reprocess").code == 0
        assert rows() == survivors
        site.pages = {"*": "Access denied"}
        assert "matched nothing" in pagelake.run(survivors[0]["page_url"], **options).reasons[0].reason
        assert rows() == survivors
