"""The model built is the model configured, for every preset, baseline and ablation."""

import subprocess
import sys
from importlib.metadata import distribution

import pytest
import spacy
import torch
from variants import VARIANTS, describe

import spacy_bigcnn
from spacy_bigcnn.errors import InputError
from spacy_bigcnn.training.presets import make_config
from spacy_bigcnn.training.teaching import Teacher

MODEL = "components.ner.model"
BIGCNN, MCL = "characters glyphs words", "characters lexicon"
GCU = "BiGCNN 2 GatedConvolutionalUnit"
EXPECTED = {  # features, encoder, losses
    "bigcnn": (BIGCNN, GCU, ""),
    "bigcnn_bert": (f"bert {BIGCNN}", GCU, ""),
    "mcl": (MCL, "BiLSTM", "bcl ccl"),
    "mcl_bert": (f"bert {MCL}", "BiLSTM", "bcl ccl"),
    "softlexicon": (MCL, "BiLSTM", ""),
    "mcl-one-sentence": (MCL, "BiLSTM", "bcl ccl"),
    "bigcnn-100-epochs": (BIGCNN, GCU, ""),
    "bert_crf": ("bert", "Encoder", ""),
    "bigcnn-64": (BIGCNN, GCU, ""),
    "bilstm-64": (BIGCNN, "BiLSTM", ""),
    "grn-64": (BIGCNN, "GRN", ""),
    "transformer-64": (BIGCNN, "Transformer", ""),
    "bigcnn-64-no-direction": (BIGCNN, "BiGCNN 1 GatedConvolutionalUnit", ""),
    "bigcnn-64-no-gcu": (BIGCNN, "BiGCNN 2 Gate", ""),
    "bigcnn-64-glu": (BIGCNN, "BiGCNN 2 GatedLinearUnit", ""),
    "bigcnn-64-no-glyph": ("characters words", GCU, ""),
    "bigcnn-64-radical": ("characters radicals words", GCU, ""),
    "mcl-64": (MCL, "BiLSTM", "bcl ccl"),
    "mcl-64-no-ccl": (MCL, "BiLSTM", "bcl"),
    "mcl-64-no-bcl": (MCL, "BiLSTM", "ccl"),
    "softlexicon-64": (MCL, "BiLSTM", ""),
    "mcl-64-pkuseg": (MCL, "BiLSTM", "bcl ccl"),
    "softlexicon-64-pkuseg": (MCL, "BiLSTM", ""),
}


def name_encoder(encoder):
    stacks = getattr(encoder, "stacks", None)
    return type(encoder).__name__ + (f" {len(stacks)} {type(stacks[0].gates[0]).__name__}" if stacks else "")


@pytest.mark.parametrize("variant", [name for name in VARIANTS if not name.startswith(("fast", "accurate"))])
def test_variant(toy, variant, tmp_path):
    preset, overrides = describe(variant)
    nlp = toy.build(preset, toy.overrides[preset] | overrides)
    losses = nlp.update(toy.to_examples(nlp, toy.invent(4)), drop=0.5)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    network = loaded.get_pipe("ner").shim.trainable.network
    built = " ".join(network.embeddings), name_encoder(network.encoder), " ".join(network.losses)
    assert built == EXPECTED[variant]
    assert set(losses) == {"ner", *(f"ner_{name}" for name in network.losses)}

    texts = ["林晓舟昨天从广州飞往沈阳，" * 3, "他是杭州人。", "顾"]
    before, after = nlp.get_pipe("ner").predictor, loaded.get_pipe("ner").predictor
    alone = before.lattice(before.model.folding(texts[1:2])).emissions
    assert after.lattice(after.model.folding(texts)).emissions[39:45] == pytest.approx(alone, abs=1e-4)


def test_bigcnn_has_the_papers_sizes_and_recipe(toy):
    resources = {key: value for key, value in toy.overrides["bigcnn"].items() if key.startswith("paths")}
    nlp = toy.build("bigcnn", resources)
    network = nlp.get_pipe("ner").shim.trainable.network
    assert {name: e.width for name, e in network.embeddings.items()} == {
        "characters": 80,
        "glyphs": 20,
        "words": 300,
    }
    assert isinstance(network.narrowing, torch.nn.Identity)
    assert network.encoder.output_width == 800
    optimizer, shim = nlp.create_optimizer(), nlp.get_pipe("ner").shim
    shim.epoch = 4
    nlp.update(toy.to_examples(nlp, toy.invent(2)), sgd=optimizer)
    (group,) = optimizer.state(shim)["torch"][0]["param_groups"]
    assert (group["lr"], group["momentum"]) == (pytest.approx(0.02 / 1.2), 0.9)


@pytest.mark.parametrize("frozen", [False, True])
def test_bert_moves_at_its_own_rate_or_not_at_all(toy, frozen):
    overrides = {f"{MODEL}.features.bert.frozen": frozen, "training.optimizer.warmup_steps": 0}
    nlp = toy.build("mcl_bert", toy.overrides["mcl_bert"] | overrides)
    weight = (
        nlp.get_pipe("ner").shim.trainable.network.embeddings["bert"].transformer.embeddings.LayerNorm.bias
    )
    before = weight.detach().clone()
    nlp.update(toy.to_examples(nlp, toy.invent(4)))
    assert (weight - before).abs().max().item() == pytest.approx(0 if frozen else 3e-5, rel=0.01)


def test_the_contrastive_losses_work_with_bigcnn_and_a_projected_lexicon(toy):
    overrides = {
        f"{MODEL}.encoder": {"@layers": "spacy-bigcnn.BiGCNN.v1"},
        f"{MODEL}.features.lexicon.projection": 6,
        f"{MODEL}.losses.ccl.weight": 0.0,
    }
    nlp = toy.build("mcl", toy.overrides["mcl"] | overrides)
    losses = nlp.update(toy.to_examples(nlp, toy.invent(4)))
    assert nlp.get_pipe("ner").shim.trainable.network.encoder.output_width == 2 * (12 + 6)
    assert losses["ner_ccl"] == 0 < losses["ner_bcl"]


def test_every_registered_name_resolves():
    for entry in distribution("spacy-bigcnn").entry_points:
        assert callable(entry.load())


def test_a_blank_pipeline_imports_nothing_heavy():
    heavy = "{'numba', 'pygame', 'transformers', 'spacy_pkuseg', 'opencc'}"
    code = "import spacy, sys; assert spacy.blank('en').has_factory('bigcnn_ner')"
    code += f"; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_without_labels_or_weights_it_says_so():
    nlp = spacy.blank("zh")
    nlp.add_pipe("bigcnn_ner", name="ner")
    with pytest.raises(InputError, match="no weights"):
        nlp("杭州")
    with pytest.raises(InputError, match="no entities"):
        nlp.initialize()


def test_a_blank_pipe_trains_with_the_defaults(toy):
    nlp = spacy.blank("zh")
    nlp.add_pipe("bigcnn_ner", name="ner")
    examples = toy.to_examples(nlp, toy.invent(16))
    nlp.initialize(lambda: examples)
    for _ in range(60):
        nlp.update(examples)
    assert nlp.evaluate(examples)["ents_f"] == 1


def test_overrides_that_name_nothing_are_refused():
    with pytest.raises(InputError, match="no section"):
        make_config("mcl", {"trainig.dropout": 0.1})
    with pytest.raises(InputError, match="does not use --font"):
        make_config("mcl", {"paths.font": "x.ttf"})


def test_accurates_first_layer_starts_out_computing_what_the_ready_pipeline_does(toy):
    states = []
    for tagger in (
        spacy_bigcnn.load().get_pipe("ner").shim.trainable,
        toy.build("accurate", toy.overrides["accurate"]).get_pipe("ner").shim.trainable,
    ):
        network, texts = tagger.network.eval(), tagger.folding(["林晓舟到了"])
        for lstm in (network.encoder.forwards[0], network.encoder.backwards[0]):
            lstm.register_forward_hook(lambda _, __, output: states.append(output[0]))
        inputs = {name: feature(texts) for name, feature in tagger.architecture.features.items()}
        network(inputs, texts.lengths)
    small, large = torch.cat(states[:2]), torch.cat(states[2:])
    assert large.shape[2] > small.shape[2]
    torch.testing.assert_close(large[:, :, : small.shape[2]], small)


@pytest.mark.parametrize("preset", ["fast", "accurate", "bert", "bigcnn", "mcl", "bigcnn_bert", "mcl_bert"])
def test_each_preset_teaches_as_it_ships_on_a_cpu_with_bfloat16(toy, preset, monkeypatch):
    nlp = toy.build(preset, toy.overrides[preset])
    monkeypatch.setattr("spacy_bigcnn.nn.basics._has_bfloat16", lambda device: True)
    monkeypatch.setattr("torch.backends.mkldnn.enabled", False)  # oneDNN would ask the real CPU.
    assert nlp.get_pipe("ner").shim.architecture.mixed_precision
    (spans,) = Teacher(nlp, {}, ["PER", "LOC", "ORG"])(["林晓舟到了"])
    assert spans and all(0 < probability <= 1 for probability in spans.values())
