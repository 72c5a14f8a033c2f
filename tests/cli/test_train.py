import json
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest
import spacy
import srsly
from typer.testing import CliRunner

from spacy_bigcnn.cli import app
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.nn.trainable import Trainable
from spacy_bigcnn.pipeline.component import Recognizer


@pytest.fixture
def run(toy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("train.jsonl", toy.invent(200))
    write("dev.jsonl", toy.invent(40, seed=1))

    def run(line, overrides=()):
        pairs = [(f"--{key}", json.dumps(value)) for key, value in dict(overrides).items()]
        arguments = [*line.split(), *(part for pair in pairs for part in pair)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


@pytest.fixture
def tiny(toy):
    return toy.scratch | {"training.max_epochs": 8}


def write(path, rows):
    srsly.write_jsonl(path, [{"text": text, "label": entities} for text, entities in rows])


def weights(folder):
    return (folder / "model-best/ner/weights.safetensors").read_bytes()


def test_a_file_and_no_options_give_a_model(run, toy):
    output = run("train train.jsonl --output out --training.max_epochs 4").output
    assert "Held out" in output
    assert 'nlp = spacy.load("out/model-best")' in output
    assert all(label in output.split("On the dev set")[1] for label in ("PER", "LOC", "ORG"))
    assert toy.found(spacy.load("out/model-best")("青岚科技聘请顾南。")) == [
        ("青岚科技", "ORG"),
        ("顾南", "PER"),
    ]


def test_the_same_seed_gives_the_same_model_and_none_is_overwritten_unasked(run, tiny, tmp_path):
    command = "train train.jsonl --preset mcl --output out"
    run(command, tiny)
    first = weights(tmp_path / "out")
    with pytest.raises(InputError, match="--overwrite"):
        run(command, tiny)
    with pytest.raises(InputError, match="no unfinished run"):
        run(f"{command} --resume")
    run(f"{command} --overwrite", tiny)
    assert weights(tmp_path / "out") == first
    run(f"{command} --overwrite --seed 1", tiny)
    assert weights(tmp_path / "out") != first


def test_a_resumed_run_ends_as_an_unbroken_one(run, tiny, tmp_path):
    settings = tiny | {"training.optimizer.average_decay": 0.9, "training.optimizer.learn_rate": 0.01}
    command = "train train.jsonl --dev dev.jsonl --preset mcl --output"
    unbroken = run(f"{command} whole", settings).output

    with failing_after(30, KeyboardInterrupt()):
        result = run(f"{command} broken", settings)
    assert result.exit_code == 130
    assert "--resume" in result.output
    assert spacy.load("broken/model-best").get_pipe("ner").labels == ("LOC", "ORG", "PER")
    assert weights(tmp_path / "broken") != weights(tmp_path / "whole"), unbroken
    run(f"{command} broken --resume")
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_new_label_and_new_characters_with_partial_annotation_keep_the_old_labels(run, toy, trained_path):
    rows = [
        (text + f"服用{drug}。", [(len(text) + 2, len(text) + 2 + len(drug), "DRUG")])
        for (text, _), drug in zip(toy.invent(120), ["阿莫西林", "布洛芬", "𫓧剂"] * 40)
    ]
    write("drugs.jsonl", rows)
    settings = {"training.max_epochs": 30, "training.optimizer.learn_rate": 0.02, "training.dropout": 0.1}
    run(f"train drugs.jsonl --only DRUG --from {trained_path} --output out", settings)
    doc = spacy.load("out/model-best")("青岚科技聘请林晓舟。服用𫓧剂。")
    assert set(toy.found(doc)) >= {("青岚科技", "ORG"), ("林晓舟", "PER"), ("𫓧剂", "DRUG")}


def test_a_long_record_is_trained_on_and_scored_whole(run, tiny):
    entities = [(start, start + 3, "PER" if start < 4500 else "LATE") for start in range(0, 5000, 10)]
    text = "林晓舟到了天气不错，" * 450 + "周沐白到了天气不错，" * 50
    write("long.jsonl", [(text, entities)])
    settings = tiny | {"training.max_epochs": 60, "training.eval_frequency": 20}
    run("train long.jsonl --dev long.jsonl --preset mcl --output out", settings)
    run("evaluate out/model-best long.jsonl --output metrics.json")
    assert srsly.read_json("metrics.json")["counts"]["LATE"] == {"gold": 50, "predicted": 50, "correct": 50}


def test_spacy_train_does_the_same_job_from_a_written_preset(run, tiny, toy, tmp_path):
    from spacy.cli.train import train

    run("config mcl own.cfg")
    run("convert train.jsonl train.spacy")
    paths = {"paths.train": "train.spacy", "paths.dev": "train.spacy", "training.eval_frequency": 50}
    train("own.cfg", "out", overrides=tiny | paths)
    assert toy.found(spacy.load("out/model-best")("林晓舟到了")) == [("林晓舟", "PER")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--preset quick", "neither a config file nor a preset"),
        ("--preset mcl", "needs word vectors"),
        ("--vectors zh_core_web_md", "would have no effect"),
        ("--from ready --font song.ttf", "keeps that model's features"),
        ("--training.optimizer.learn_rate 1e38", "diverged"),
        ("--from nowhere", "neither an installed spaCy pipeline"),
        ("--training.optimizer.algorithm newton", "algorithm"),
        ("--from ready --components.ner.threshold 0.5", "keeps that model's features"),
        ("--paths.dev dev.jsonl", "would have no effect"),
        ("--training.optimizer.bert_learn_rate 0.1", "would have no effect"),
        ("--initialize.components.ner.font song.ttf", "would have no effect"),
        ("--seed 1 --system.seed 2", "give one of them"),
        ("--training.dropout 2", "below 1"),
        ("--components.ner.model.encoder.depth 0", "depth must be at least 1"),
        ("--training.max_epoch 3", "max_epoch"),
        ("--components.ner.model.encoder.width 7", "train from scratch"),
    ],
)
def test_bad_options_get_one_line(run, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause) as error:
        run(f"train train.jsonl --output out {options}")
    assert "\n" not in str(error.value)
    assert not (tmp_path / "out/model-best").exists()


def test_no_dropout_may_be_written_as_a_whole_number(run, tiny, tmp_path):
    run("train train.jsonl --preset mcl --output out", tiny | {"training.dropout": 0})
    assert spacy.load(tmp_path / "out/model-best").config["training"]["dropout"] == 0


@pytest.fixture
def raw(toy, tmp_path):
    """Gold data with one name, and raw text with all of them."""
    write("few.jsonl", [row for row in toy.invent(200) if "顾南" not in row[0] and "沈阳" not in row[0]][:60])
    (tmp_path / "raw.txt").write_text("\n".join(text for text, _ in toy.invent(300, seed=2)), "utf-8")
    return "few.jsonl --dev dev.jsonl --text raw.txt --preset mcl --output out"


def test_a_student_learns_from_soft_labels_and_labelling_goes_on(run, raw, tiny, toy, trained_path, tmp_path):
    run(f"distill {trained_path} {raw}", tiny | {"training.max_epochs": 15})
    assert toy.found(spacy.load("out/model-best")("顾南昨天从沈阳飞往广州。"))[:2] == [
        ("顾南", "PER"),
        ("沈阳", "LOC"),
    ]
    (taught,) = (tmp_path / "out").glob("taught-*.jsonl")
    rows = list(srsly.read_jsonl(taught))
    assert any(0 < span[3] < 1 for row in rows for span in row["soft"])
    assert not {row["text"] for row in rows} & {text for text, _ in toy.invent(40, seed=1)}

    taught.write_text('{"text": "留着", "soft": []}\n{"text": "断', "utf-8")
    run(f"distill {trained_path} {raw} --overwrite", tiny | {"training.max_epochs": 1})
    assert [row["text"] for row in srsly.read_jsonl(taught)] == ["留着", *(row["text"] for row in rows[1:])]


def test_where_an_ensemble_disagrees_the_text_is_unknown(run, raw, tiny, tmp_path):
    for name, terms in [("a", ["顾南", "沈阳"]), ("b", ["顾南"])]:
        teacher = spacy.blank("zh")
        teacher.add_pipe("entity_ruler").add_patterns(
            [{"label": "PERSON", "pattern": term} for term in terms]
        )
        teacher.to_disk(name)
    (tmp_path / "raw.txt").write_text("顾南想去沈阳看看", "utf-8")
    with pytest.raises(InputError, match="--label-map"):
        run(f"distill a,b {raw}", tiny)
    run(f"distill a,b {raw} --label-map PERSON=PER", tiny | {"training.max_epochs": 1})
    (taught,) = (tmp_path / "out").glob("taught-*.jsonl")
    expected = {"text": "顾南想去沈阳看看", "entities": [[0, 2, "PER"]], "unknown": [[4, 6]], "only": ["PER"]}
    assert list(srsly.read_jsonl(taught)) == [expected]


@contextmanager
def failing_after(steps, error):
    """The run stops with `error` at that step."""
    update, calls = Recognizer.update, iter(range(steps))

    def failing(*arguments, **options):
        if next(calls, None) is None:
            raise error
        return update(*arguments, **options)

    with patch.object(Recognizer, "update", failing):
        yield


def test_the_old_model_stays_until_the_new_run_has_finished(run, tiny, tmp_path):
    command = "train train.jsonl --preset mcl --output"
    run(f"{command} whole --seed 1", tiny)
    run(f"{command} out", tiny)
    old = weights(tmp_path / "out")
    with failing_after(30, OSError("No space left on device")), pytest.raises(OSError):
        run(f"{command} out --overwrite --seed 1", tiny)
    assert weights(tmp_path / "out") == old
    run(f"{command} out --overwrite --seed 1 --resume", tiny)
    assert weights(tmp_path / "out") == weights(tmp_path / "whole") != old
    assert {path.name for path in (tmp_path / "out").iterdir()} <= {"model-best", ".lock"}


@pytest.mark.parametrize("second", ["train train.jsonl", "distill ready train.jsonl --text dev.jsonl"])
def test_a_second_run_on_one_folder_is_refused(run, tiny, second, tmp_path):
    update, refusals = Recognizer.update, []

    def start_another(*arguments, **options):
        if not refusals:
            command = [sys.executable, "-m", "spacy_bigcnn", *second.split(), "-o", "out", "--overwrite"]
            refusals.append(subprocess.run(command, capture_output=True, text=True).stderr)
        return update(*arguments, **options)

    with patch.object(Recognizer, "update", start_another):
        run("train train.jsonl --preset mcl --output out", tiny | {"training.max_epochs": 1})
    assert refusals == ["Error: Another run is training into out; give another --output.\n"]
    assert weights(tmp_path / "out")


def test_no_input_is_overwritten(run, tiny, tmp_path):
    run("convert train.jsonl proj/run/train.spacy")
    before = (tmp_path / "proj/run/train.spacy").read_bytes()
    run("train proj/run/train.spacy --preset mcl -o proj", tiny | {"training.max_epochs": 1})
    assert (tmp_path / "proj/run/train.spacy").read_bytes() == before
    run("convert train.jsonl proj/model-best/kept.spacy")
    with pytest.raises(InputError, match="which training replaces"):
        run("train proj/model-best/kept.spacy -o proj --overwrite")


def test_resuming_refuses_arguments_that_the_run_was_not_started_with(run, tiny, toy):
    with failing_after(0, KeyboardInterrupt()):
        run("train train.jsonl --preset mcl -o out", tiny)
    write("other.jsonl", toy.invent(50, seed=3))
    for line, cause in {
        "missing.jsonl": "no such file",
        "other.jsonl": "TRAIN is not what",
        "train.jsonl --dev dev.jsonl": "--dev is not what",
        "train.jsonl --preset fast": "--preset is not what",
        "train.jsonl --seed 4": "seed is not what",
        "train.jsonl --from ready": "--from is not what",
        "train.jsonl --only PER": "--only is not what",
        "train.jsonl --training.max_epochs 50": "max_epochs is not what",
    }.items():
        with pytest.raises(InputError, match=cause):
            run(f"train {line} -o out --resume")
    assert "Load it with" in run("train train.jsonl -o out --resume --seed 0").output


def test_weighting_takes_effect_on_an_inherited_lexicon(toy):
    def weights_of(weighted):
        overrides = {"components.ner.model.features.lexicon.weighted": weighted}
        model = toy.build("fast", overrides).get_pipe("ner").predictor.model
        return model.architecture.features["lexicon"](model.folding(["今天天气不错"])).weights.tolist()

    assert weights_of(True) != weights_of(False)


def test_a_new_label_may_first_appear_late_under_sgd(toy):
    nlp = toy.build("bigcnn", toy.overrides["bigcnn"], steps=2)
    examples = toy.to_examples(nlp, [("服用布洛芬", [(2, 5, "DRUG")])])
    losses = [nlp.update(examples)["ner"] for _ in range(5)]
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("reading", ["train long.jsonl", "spacy"])
def test_one_long_document_trains_as_its_sentences_do(run, tiny, toy, reading):
    text, entities = "", []
    for sentence, own in toy.invent(300):
        entities += [(start + len(text), end + len(text), label) for start, end, label in own]
        text += sentence + "\n"
    write("long.jsonl", [(text, entities)])
    if reading == "spacy":
        from spacy.cli.train import train

        run("config mcl own.cfg")
        run("convert long.jsonl long.spacy")
        paths = {"paths.train": "long.spacy", "paths.dev": "long.spacy", "training.eval_frequency": 50}
        train("own.cfg", "out", overrides=tiny | paths)
    else:
        assert "parts of records" in run(f"{reading} --preset mcl -o out", tiny).output
    assert spacy.load("out/model-best").meta["performance"]["ents_f"] > 0.9


def test_an_update_takes_a_huge_example_in_bounded_groups(nlp, toy):
    sizes, loss = [], Trainable.loss

    def measured(self, samples, **options):
        sizes.append(sum(len(sample.text) for sample in samples))
        return loss(self, samples, **options)

    with patch.object(Trainable, "loss", measured):
        nlp.update(toy.to_examples(nlp, [("林晓舟到了。" * 5000, [(0, 3, "PER")])]))
    assert sum(sizes) == 30_000 and max(sizes) < 10_000
