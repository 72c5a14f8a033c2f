"""The papers' pictures: each encoder's speed at full size, and MCL's embeddings before and after training."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import spacy
import torch
from machine import RESULTS, race, save, section_parser
from plain import PlainTagger, race_against_plain
from spacy.language import Language
from spacy.training import Corpus
from spacy.training.initialize import init_nlp
from thinc.api import fix_random_seed
from variants import describe

from spacy_bigcnn.nn.basics import autocast
from spacy_bigcnn.nn.network import Network
from spacy_bigcnn.pipeline.examples import to_sample
from spacy_bigcnn.pipeline.loading import use_gpu
from spacy_bigcnn.tags import encode
from spacy_bigcnn.training.presets import make_config

IMAGES = Path(__file__).parents[1] / "docs/images"
ENCODERS = {
    "BiGCNN": {"@layers": "spacy-bigcnn.BiGCNN.v1"},
    "BiLSTM": {"@layers": "spacy-bigcnn.BiLSTM.v1", "width": 400},
    "GRN": {"@layers": "spacy-bigcnn.GRN.v1", "width": 400},
    "Transformer": {"@layers": "spacy-bigcnn.Transformer.v1"},
}


def initialized(preset: str, overrides: dict, corpus: Path, options: argparse.Namespace) -> Language:
    paths = {"paths.train": str(corpus / "train.spacy"), "paths.dev": str(corpus / "dev.spacy")}
    paths |= {"paths.font": options.font} if preset == "bigcnn" else {}
    return init_nlp(make_config(preset, {**paths, "paths.vectors": options.vectors, **overrides}))


def speeds(options: argparse.Namespace) -> dict:
    """Characters a second, on the same embeddings and with the same CRF. Speed needs no trained weights."""
    corpus, figures = options.corpus / options.dataset, {}
    for name, encoder in ENCODERS.items():
        nlp = initialized("bigcnn", {"components.ner.model.encoder": encoder}, corpus, options)
        examples = {example.text: example for example in Corpus(corpus / "train.spacy")(nlp)}
        texts = list(examples)[: options.sentences]

        def batches(part: Sequence[str], examples: dict = examples) -> list[list]:
            return list(
                spacy.util.minibatch([examples[text] for text in sorted(part, key=len)], options.batch)
            )

        def train(part: Sequence[str], nlp: Language = nlp) -> None:
            for batch in batches(part):
                nlp.update(batch, drop=0.5)

        def tag(part: Sequence[str], nlp: Language = nlp) -> None:
            list(nlp.pipe(part))

        figures[name] = race({"training": train}, texts) | race({"tagging": tag}, texts)
        if name == "BiGCNN" and options.plain:
            figures[name] |= race({"training, plain torch": plain_trainer(nlp, batches)}, texts)
            figures[name] |= {
                f"from raw text: {key}": value for key, value in race_against_plain(nlp, texts).items()
            }
            model = nlp.get_pipe("ner").predictor.model
            # As in training, this segments them and remembers.
            model.architecture.features["words"](model.folding(texts), np.random.default_rng())
            figures[name] |= {
                f"segmented: {key}": value for key, value in race_against_plain(nlp, texts).items()
            }
    return figures


def plain_trainer(nlp: Language, batches: Callable) -> Callable:
    shim = nlp.get_pipe("ner").shim
    plain = PlainTagger(shim.trainable).to(shim.device).train()
    optimizer = torch.optim.SGD(plain.parameters(), lr=1e-4, momentum=0.9)

    def train(part: Sequence[str]) -> None:
        for batch in batches(part):
            samples = [to_sample(example.reference) for example in batch]
            paths = [torch.from_numpy(encode(s.entities, len(s.text), shim.labels)) for s in samples]
            tags = torch.nn.utils.rnn.pad_sequence(paths, batch_first=True).to(shim.device)
            with autocast(shim.device, enabled=shim.architecture.mixed_precision):
                emissions, mask = plain([sample.text for sample in samples])
            optimizer.zero_grad()
            (-plain.crf(emissions.float(), tags, mask, reduction="mean")).backward()
            optimizer.step()

    return train


@torch.inference_mode()
def embed(nlp: Language, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The two things that CCL compares, as unit vectors: each character, and its matched words."""
    model = nlp.get_pipe("ner").predictor.model
    network, folded = Network.from_model(model, "cpu").eval(), model.folding(texts)
    features = model.architecture.features
    characters, words = (network.embed(name, features[name](folded)) for name in ("characters", "lexicon"))
    pair = characters, network.losses["ccl"].mlp(words)
    return tuple(torch.nn.functional.normalize(x).numpy(force=True) for x in pair)


def embeddings(options: argparse.Namespace) -> dict:
    import matplotlib.pyplot as plt
    from sklearn.manifold import TSNE

    corpus = options.corpus / "weibo"
    fix_random_seed(0)
    overrides = describe("mcl", "weibo")[1] | {"paths.char_vectors": options.char_vectors}
    before = initialized("mcl", overrides, corpus, options)
    texts = [example.text for example in Corpus(corpus / "dev.spacy", limit=10)(before)]
    figure, panels = plt.subplots(1, 2, figsize=(8, 3.8), layout="constrained")
    cosines = {}
    for panel, (name, nlp) in zip(
        panels, {"before": before, "after": spacy.load(options.models / "weibo/mcl.0/model-best")}.items()
    ):
        characters, words = embed(nlp, texts)
        cosines[name] = round(float((characters * words).sum(axis=1).mean()), 2)
        points = TSNE(metric="cosine", random_state=0).fit_transform(np.concatenate([characters, words]))
        for part, label in zip(np.split(points, 2), ("characters", "matched words")):
            panel.scatter(*part.T, s=7, alpha=0.6, label=label)
        panel.set(title=f"{name.capitalize()} training: mean cosine {cosines[name]}", xticks=[], yticks=[])
    panels[0].legend()
    IMAGES.mkdir(exist_ok=True)
    figure.savefig(IMAGES / "embeddings.png", dpi=100)
    return cosines


def make_parser() -> argparse.ArgumentParser:
    parser = section_parser(__doc__, ["speeds", "embeddings"])
    parser.add_argument("--dataset", default="resume")
    parser.add_argument("--sentences", type=int, default=400)
    parser.add_argument("--batch", type=int, default=10)
    parser.add_argument("--plain", action="store_true", help="also time BiGCNN as plain torch modules")
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument("--vectors", default="zh_core_web_md")
    parser.add_argument("--font", help="default: a Chinese font of the system")
    parser.add_argument("--char-vectors", default="google-bert/bert-base-chinese")
    parser.add_argument("--results", type=Path, default=RESULTS)
    return parser


if __name__ == "__main__":
    arguments = make_parser().parse_args()
    torch.set_num_threads(1)
    use_gpu(arguments.gpu_id)
    for section in arguments.sections:
        figures = {"speeds": speeds, "embeddings": embeddings}[section](arguments)
        name = "encoders" if arguments.gpu_id < 0 else "encoders-gpu"
        save(name, section, figures, folder=arguments.results, gpu_id=arguments.gpu_id)
