"""With the real all-MiniLM-L6-v2, which is downloaded once."""

import shutil
import sys

import pytest
from huggingface_hub import hf_hub_download

from pagelake import PagelakeError, compile_map
from pagelake.model.embeddings import load_embedder
from tests.model.shop import run, steps
from tests.support.claude import pages_in

REVIEWS = [
    "I have used this kettle every morning for a year and I love it. Five stars, would buy again.",
    "Disappointed with my purchase: the lid broke after two weeks and I cannot recommend it. One star.",
    "Good value for the money. It boils fast and looks great, though it is a little loud. Four stars.",
]
SHIPPING = [
    "Orders placed before noon are dispatched on the same day and delivered by courier in three days.",
    "Delivery is free above fifty euros. Import duties for parcels sent abroad are paid by the recipient.",
]
SPECIFICATION = (
    "The stainless steel body holds 1.7 litres, and the concealed element draws 3000 watts at 230 volts."
)


def paragraphs(texts):
    return "".join(f"<p>{text}</p>" for text in texts)


PAGE = (
    f"<title>Kettle</title><h1>Electric kettle</h1><p>{SPECIFICATION}</p>"
    f"<h2>Shipping terms</h2>{paragraphs(SHIPPING)}<h2>Reviews</h2>{paragraphs(REVIEWS)}<p>Great!</p>"
)


def clusters(page=PAGE, **params):
    use = {"kind": "extractor", "params": {"kind": "cosine", "params": params}}
    return compile_map({"steps": [use]}).records(page, "https://shop.example/kettle")


def contents(**params):
    return {record["content"] for record in clusters(**params)}


def test_it_finds_the_reviews_on_a_mixed_page_and_not_the_shipping_terms():
    found = clusters(semantic_filter="customer reviews and ratings", top_k=10)
    assert {record["content"] for record in found} == set(REVIEWS)
    scores = [record["score"] for record in found]
    assert scores == sorted(scores, reverse=True)
    assert 0.3 <= scores[-1] < scores[0] < 1
    assert contents(semantic_filter="shipping and delivery") == set(SHIPPING)
    assert "torch" not in sys.modules


def test_thresholds_and_top_k_narrow_the_result():
    topic = {"semantic_filter": "customer reviews and ratings"}
    assert len(contents(**topic, top_k=1)) == 1
    assert contents(**topic, sim_threshold=0.95) == set()
    assert "Great!" in contents(**topic, word_count_threshold=1, top_k=10)


@pytest.mark.parametrize(
    "method", ["ward", "single", "complete", "average", "weighted", "centroid", "median"]
)
def test_near_passages_make_one_cluster(method):
    twins = [REVIEWS[0], REVIEWS[0].replace("love", "adore")]
    page = paragraphs([twins[0], SHIPPING[0], twins[1]])
    assert contents(page=page, linkage_method=method) == {"\n\n".join(twins), SHIPPING[0]}
    assert len(contents(page=page, linkage_method=method, max_dist=0)) == 3


def test_the_end_of_a_long_passage_counts():
    start = "The weather was mild. " * 70
    topic, plain, ending = load_embedder("sentence-transformers/all-MiniLM-L6-v2").embed(
        ["parcel delivery", start, start + " ".join(SHIPPING * 4)]
    )
    assert topic @ ending > topic @ plain + 0.1


def test_the_model_may_come_from_a_folder(tmp_path):
    with pytest.raises(PagelakeError, match=r"has no tokenizer\.json"):
        clusters(model_name=str(tmp_path))
    for name, file in (("tokenizer.json", "tokenizer.json"), ("model.onnx", "onnx/model_quantized.onnx")):
        shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", file), tmp_path / name)
    assert clusters(model_name=str(tmp_path)) == clusters() != []


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "pagelake.model.clusters", raising=False)
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(PagelakeError, match=r"install pagelake\[embeddings\]"):
        clusters()


def test_in_a_lake_it_writes_its_rows_and_feeds_the_next_step(lake, claude, site):
    claude.answers = [{"records": [{"tags": ["review"], "content": ["Liked"]}]}]
    cosine = ("cosine", {"semantic_filter": "customer reviews and ratings"})
    lake.write("maps/127.0.0.1.yaml", steps(cosine, ("llm", {"instruction": "Sum up"})))
    assert run(lake, site, {1: PAGE}).code == 0
    assert lake.column("SELECT extractor FROM records ORDER BY row_index") == ["cosine"] * 3 + ["llm"]
    [[shown]] = map(pages_in, claude.requests)
    assert [text in shown for text in REVIEWS + SHIPPING] == [True] * 3 + [False] * 2
