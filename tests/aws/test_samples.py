"""Replays events/, twice each, on the source and on what `sam build` made."""

import json
import subprocess
import sys
import time

import pytest

from pagelake.frontier.wakeups import urls_partition
from pagelake.model.errands import Errand, errand_key, send_errand
from pagelake.ports import scan_all
from pagelake.raw.bundle import Bundle
from pagelake.raw.capture import Capture
from pagelake.render import pack
from tests.aws import shop
from tests.support.code import from_build, from_source
from tests.support.site import Site
from tests.support.stack import deployed_stack
from tests.support.template import ROOT

SHELL = """<div id="root"></div><script>
document.getElementById("root").outerHTML = %s;
</script>"""


def replay(stack, function, site):
    """The samples' shop stands on loopback here."""
    text = (ROOT / f"events/{function}.json").read_text()
    event = json.loads(text.replace("https://shop.example", site.origin).replace("shop.example", site.host))
    for _ in range(2):
        answer = stack.functions[function].invoke(event)
        assert answer in (None, {"batchItemFailures": []}), stack.functions[function].log


@pytest.mark.parametrize("code", [from_source, pytest.param(from_build, marks=pytest.mark.built)])
def test_each_function_runs_its_sample(tmp_path, code):
    with Site(shop.pages()) as site, deployed_stack(tmp_path, code=code) as stack:
        stack.pause()
        stack.upload(shop.FILES)
        bundle = Bundle()
        page = {
            "http_status": 200,
            "headers": {"content-type": "text/html"},
            "body": shop.product(7).encode(),
        }
        bundle.add(Capture(site.url("/products/7"), "older", round(time.time()), **page))
        stack.deployment.ports.objects.put("raw/imported/sample pages.warc.gz", bundle.data())
        ports = stack.deployment.ports
        send_errand(ports, Errand("sample", "older", [], json.dumps({"bundle": "raw/none.warc.gz"})))

        for function in ("catalog", "intake", "fetch", "render", "extract", "model", "maintain"):
            replay(stack, function, site)
        assert site.paths == ["/products/1"]
        assert not ports.objects.exists(errand_key("sample"))
        assert stack.rows("SELECT sku FROM product") == [{"sku": "K7"}]
        stack.resume()
        stack.settle()
        assert stack.rows("SELECT sku FROM product ORDER BY sku") == [{"sku": "K1"}, {"sku": "K7"}]


@pytest.mark.built
def test_the_built_stack_renders_with_the_lambda_pack_and_does_its_upkeep(tmp_path):
    body = json.dumps(shop.product(5)).replace("</", "<\\/")
    pages = {**shop.pages(), "/products/5": SHELL % body}
    # With no PATH, no browser of this machine can stand in for the pack.
    with Site(pages) as site, deployed_stack(tmp_path, code=from_build, environment={"PATH": ""}) as stack:
        subprocess.run([sys.executable, "-m", "deploy.finish", stack.name], cwd=ROOT, check=True)
        files = {**shop.FILES, "maps/127.0.0.1.yaml": shop.MAP.replace("never", "auto") + "locale: en-US\n"}
        stack.upload(files)
        stack.deployment.publish_config()
        job_id = stack.send(f"{site.url('/products/1')}\n{site.url('/products/5')}")
        stack.settle()
        assert stack.rows(
            "SELECT sku, price, rendered FROM product JOIN pages USING (page_url) ORDER BY sku"
        ) == [{"sku": "K1", "price": 1.5, "rendered": False}, {"sku": "K5", "price": 5.5, "rendered": True}]
        assert list(tmp_path.glob(f"*/RenderFunction/pagelake-chromium-{pack.VERSION}"))

        stack.age(job_id)
        for task in ("tick", "health", "upkeep"):
            stack.run_schedule(task)
        assert stack.metric("maintain", "EndedJobs") == [1]


@pytest.mark.built
def test_the_built_model_function_asks_claude_and_embeds(tmp_path):
    from huggingface_hub import hf_hub_download

    for file in ("tokenizer.json", "onnx/model_quantized.onnx"):
        hf_hub_download("Xenova/all-MiniLM-L6-v2", file, local_dir=tmp_path / "model")
    cosine = {
        "model_name": str(tmp_path / "model"),
        "semantic_filter": "hot steel",
        "word_count_threshold": 1,
    }
    with Site(shop.pages()) as site, deployed_stack(tmp_path, code=from_build) as stack:
        shop.ask_claude(stack, site, ("cosine", cosine))
        assert "red, hot" in str(stack.rows("SELECT record FROM records"))


@pytest.mark.built
def test_a_long_list_outlasts_the_intake_functions_time_limit(tmp_path):
    with deployed_stack(tmp_path, code=from_build) as stack:
        # Each invocation's time is up after its first batch.
        stack.functions["intake"].timeout = 1
        stack.pause()
        stack.resume("intake")
        urls = [f"http://127.0.0.1/{number}" for number in range(2100)]
        stack.deployment.ports.objects.put("lists/long.txt", "\n".join(urls).encode())
        job_id = stack.send(f"s3://{stack.output('LakeBucket')}/lists/long.txt")
        stack.settle()
        queued = scan_all(stack.deployment.ports.state, urls_partition(job_id, "127.0.0.1"))
        assert sorted(item.value["url"] for item in queued) == sorted(urls)
        assert len(stack.deliveries) > 2
