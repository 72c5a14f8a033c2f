"""The blocks of a config's `[components.ner.model]`. Features are registered as they are."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import torch
from spacy.util import load_config, registry
from thinc.api import Model, get_current_ops

from ..errors import InputError
from ..nn import contrastive
from ..nn.encoders import Encoder, bigcnn, gates
from ..nn.encoders.bilstm import BiLSTM
from ..nn.encoders.grn import GRN
from ..nn.encoders.transformer import Transformer
from ..tagger import Tagger
from .presets import preset_path
from .shim import TaggerShim

_GATES = {"gcu": gates.GatedConvolutionalUnit, "glu": gates.GatedLinearUnit, "none": gates.Gate}


def make_tagger(
    features: dict[str, Any],
    encoder: Callable,
    losses: dict[str, Any] | None = None,
    width: int | None = None,
    window: int = 256,
    mixed_precision: bool = False,
    int8: bool = True,
) -> Model:
    """A feature or loss set to null is left out."""
    # Sorted, since saving a config reorders its sections and the order fixes the input's columns.
    features = {name: feature for name, feature in sorted(features.items()) if feature is not None}
    if not features or window < 1:
        raise InputError("The model needs at least one feature, and a window of at least one character.")
    # thinc's ops say 0 whichever card was chosen, and count Apple's GPU, which we leave alone.
    on_cuda = get_current_ops().name == "cupy"
    tagger = Tagger(
        features=features,
        encoder=encoder,
        losses={name: loss for name, loss in sorted((losses or {}).items()) if loss is not None},
        width=width,
        window=window,
        mixed_precision=mixed_precision,
        int8=int8,
        device=torch.device("cuda", torch.cuda.current_device()) if on_cuda else torch.device("cpu"),
    )
    return Model("bigcnn_tagger", _forward, shims=[TaggerShim(tagger)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)


def make_fast_tagger() -> Model:
    """The factory's default. It has no nested blocks, which spaCy would merge into the user's."""
    config = load_config(preset_path("fast"), interpolate=True)
    model = registry.resolve({"model": config["components"]["ner"]["model"]})["model"]
    model.attrs["start"] = config["paths"]["start"]
    return model


def make_bigcnn(
    directional: bool = True, gate: Literal["gcu", "glu", "none"] = "gcu", depth: int = 2
) -> Callable:
    return partial(
        bigcnn.BiGCNN,
        reaches=(bigcnn.FORWARD, bigcnn.BACKWARD) if directional else (bigcnn.CENTRED,),
        dilations=[2**layer for layer in range(depth)],
        gate=_GATES[gate],
    )


def make_bilstm(width: int, depth: int = 1) -> Callable:
    return partial(BiLSTM, width=width, depth=depth)


def make_grn(width: int) -> Callable:
    return partial(GRN, width=width)


def make_transformer(depth: int = 2, heads: int = 4) -> Callable:
    return partial(Transformer, depth=depth, heads=heads)


def make_no_encoder() -> Callable:
    return Encoder


def make_ccl(temperature: float = 0.3, weight: float = 1.0) -> Callable:
    return partial(contrastive.CrossGranularityLoss, temperature=temperature, weight=weight)


def make_bcl(temperature: float = 0.05, weight: float = 1.0) -> Callable:
    return partial(contrastive.BiGranularityLoss, temperature=temperature, weight=weight)
