"""The open corpus's tools, and the committed labels."""

import lzma
import subprocess
from itertools import combinations, pairwise

import pytest

from scripts.open_corpus import labelling, labels, sampling, sheets, sources, text
from spacy_bigcnn.errors import InputError


def test_quotations_become_offsets_only_where_there_is_one_reading():
    sentence = "其中，中美两国和美国"
    assert sheets.locate(sentence, ["{中}美=GPE", "美=GPE", "两=NUM", "美国=GPE"]) == [
        (3, 4, "GPE"),
        (4, 5, "GPE"),
        (5, 6, "CARDINAL"),
        (8, 10, "GPE"),
    ]
    for quotes, cause in {
        "中=GPE": "two places",
        "日本=GPE": "not in the text",
        "美国=PLACE": "not a label",
    }.items():
        with pytest.raises(InputError, match=cause):
            sheets.locate(sentence, [quotes])


def test_inline_marks(tmp_path):
    (tmp_path / "own.txt").write_text("{顾南|PER}\\n在{苏州|GPE}\n", "utf-8")
    assert sheets.read_written(tmp_path / "own.txt") == [("顾南\n在苏州", [(0, 2, "PERSON"), (4, 6, "GPE")])]


def test_only_texts_that_two_labellers_differ_on_are_sent_to_be_settled(tmp_path):
    (tmp_path / "answers").mkdir()
    for labeller, label in {"a": "GPE", "b": "LOC"}.items():
        labelling.write_sheets(["他去了中关村", "顾南到了"], tmp_path, f"dev{labeller}")
        lines = (tmp_path / f"sheets/dev{labeller}-1.txt").read_text("utf-8")
        answers = lines.replace("他去了中关村", f"中关村={label}").replace("顾南到了", "顾南=PER")
        (tmp_path / f"answers/dev{labeller}-1.txt").write_text(answers, "utf-8")
    labelling.write_disputes(tmp_path, "dev")
    assert (tmp_path / "sheets/dev-settled-1.txt").read_text("utf-8") == "1|他去了中关村\n"


def test_an_article_is_on_one_side_in_both_scripts_and_copies_are_dropped():
    documents = [(f"{name}{n}", [f"{name}{n}"]) for n in range(200) for name in ("国家", "國家")]
    splits = sampling.split_documents(documents)
    assert all(splits.values())
    assert all({f"國{name[1:]}" for name in side} <= set(side) for side in splits.values())
    held_out = "他说，这座桥在一九九八年的春天建成通车。"
    assert sampling.without_copies(["據說這座橋在一九九八年的春天建成通車", "桥建成了"], [held_out]) == [
        "桥建成了"
    ]


def test_a_pinned_commit_and_a_local_folder_give_the_same_records(tmp_path, monkeypatch):
    clone = tmp_path / "clones/owner/name"
    clone.mkdir(parents=True)
    (clone / "a.md").write_text(
        "---\ntitle: x\n---\n# 题\n**顾南**去了[苏州](https://example.com)。天气很好！\n", "utf-8"
    )
    git = ["git", "-C", clone, "-c", "user.name=x", "-c", "user.email=x@example.com"]
    for command in ("init -q", "add .", "commit -qm x"):
        subprocess.run([*git, *command.split()], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    known = {"own": sources.Source(sources._markdown, [sources.Pin("owner/name", commit, "*.md")])}
    for module in (sources, text):
        monkeypatch.setattr(module, "SOURCES", known)
    monkeypatch.setattr(labels, "FOLDER", tmp_path)
    (tmp_path / "own.txt.xz").write_bytes(lzma.compress("顾南去了苏州。天气很好！".encode()))
    labels.write_labels("dev", [("顾南去了苏州。", [(0, 2, "PERSON")])])
    assert "顾南" not in (tmp_path / "dev.jsonl").read_text("utf-8")
    for folder in (tmp_path, None):
        (record,) = text.OpenText(folder, tmp_path / "clones").records("dev")
        assert (record.text, record.entities) == ("顾南去了苏州。", ((0, 2, "PERSON"),))
    labels.write_labels("dev", [("别的句子。", [])])
    with pytest.raises(InputError, match="1 of the 1 sentences"):
        text.OpenText(tmp_path, tmp_path).records("dev")


def test_soft_labels_are_packed_without_their_text(tmp_path, monkeypatch):
    monkeypatch.setattr(labels, "TAUGHT", tmp_path / "taught.npz")
    rows = [
        {"text": "不在手边。", "soft": [[0, 1, "URL", 0.2]]},
        {"text": "顾南到了。", "soft": [[0, 2, "PERSON", 0.8], [0, 2, "GPE", 0.2]]},
        {"text": "天气很好。", "soft": []},
    ]
    labels.write_taught(rows)
    assert list(labels.read_taught({sources.key(row["text"]): row["text"] for row in rows[1:]})) == rows[1:]


def test_the_committed_labels_are_sound_and_keep_training_apart_from_dev_and_test():
    parts = {name: labels.read_labels(name) for name in ("seed", "random", "unsure", "dev", "test")}
    held_out, own = set(labels.HELD_OUT.read_text().split()), labels.own_records()
    assert all(not one.keys() & other.keys() for one, other in combinations(parts.values(), 2))
    assert all((key in held_out) == (name in ("dev", "test")) for name, part in parts.items() for key in part)
    assert sum(len(parts[name]) for name in ("seed", "random", "unsure")) >= 20_000 and len(own) >= 12_000
    labelled = [entities for part in parts.values() for entities in part.values()] + [r.entities for r in own]
    assert {entity.label for entities in labelled for entity in entities} == set(sheets.LABELS)
    assert all(one.end <= other.start for entities in labelled for one, other in pairwise(entities))
