import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy

from spacy_bigcnn.errors import InputError

pytest.importorskip("ray")
pa = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

from spacy_bigcnn.ray import ENTITIES, TagBatch  # noqa: E402

DOCS = Path(__file__).parents[1] / "docs" / "tagging.md"
TEXTS = ["😀林晓舟到了", "", "今天天气不错。", " 他是杭州人。"]
START_RAY = """
import ipaddress, ray
ray.init(address="local", num_cpus=2, include_dashboard=False, object_store_memory=100 * 2**20)
assert ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback
"""


@pytest.fixture
def nlp(trained_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return spacy.load(shutil.copytree(trained_path, "training/model-best"))


def test_the_documented_example_gives_the_results_of_pipe(nlp, tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    Path("texts").mkdir()
    parquet.write_table(pa.table({"id": range(len(TEXTS)), "text": TEXTS}), "texts/0.parquet")
    # Without this file in the home folder, Ray asks cloud metadata services where it runs, even with
    # usage reporting off.
    Path("ray_bootstrap_config.yaml").write_text("{}")
    environment = {
        **os.environ,
        "HOME": str(tmp_path),
        "USERPROFILE": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this keeps Ray on loopback.
    }
    subprocess.run([sys.executable, "-c", START_RAY + example], env=environment, check=True, timeout=300)

    rows = parquet.read_table("tagged").sort_by("id").to_pylist()
    assert [row["text"] for row in rows] == TEXTS
    assert rows[-1]["ents"]
    assert [[tuple(entity.values()) for entity in row["ents"]] for row in rows] == [
        [(span.start_char, span.end_char, span.label_, span.text, span._.score) for span in doc.ents]
        for doc in nlp.pipe(TEXTS)
    ]


def test_nulls_stay_null_and_the_schema_is_fixed(nlp):
    tag = TagBatch("training/model-best", text_column="body")
    table = tag(pa.table({"body": [None, "今天天气不错。"], "ents": ["stale", "stale"]}))
    assert table.to_pydict() == {"body": [None, "今天天气不错。"], "ents": [None, []]}
    assert table.schema.field("ents").type == ENTITIES


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ({"text": ["杭州"]}, "batch_format"),
        (pa.table({"body": ["杭州"]}), "set text_column"),
        (pa.table({"text": [1]}), "not strings"),
        (pa.table({"text": ["a" * 1_000_001]}), "over the limit"),
    ],
)
def test_bad_batches(nlp, batch, message):
    with pytest.raises(InputError, match=message):
        TagBatch("training/model-best")(batch)
