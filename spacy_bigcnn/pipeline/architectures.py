"""The registered functions that build a config's `[components.ner.model]` and its encoder and losses.

Features need none, since their classes are registered directly.
"""

from collections.abc import Callable
from importlib.resources import files
from typing import Any, Literal

from spacy.util import load_config_from_str, registry
from thinc.api import Model, get_current_ops

from ..errors import InputError
from ..model import Architecture
from ..specs import ModuleSpec
from .loading import require_cuda
from .shim import TaggerShim


def make_tagger(
    features: dict[str, Any],
    encoder: Any,
    losses: dict[str, Any] | None = None,
    width: int | None = None,
    window: int = 256,
    mixed_precision: bool = False,
    int8: bool = True,
) -> Model:
    """`Tagger.v1`, with the arguments of `model.Architecture`. A feature or loss set to null is left out."""
    return _to_thinc(
        _architecture(
            features, encoder, losses, width=width, window=window, mixed_precision=mixed_precision, int8=int8
        )
    )


def make_fast_tagger() -> Model:
    """`FastTagger.v1`, the factory's default: the model of the `fast` preset.

    It takes no arguments, since spaCy would merge a default's nested blocks into the user's own model block.
    """
    config = load_config_from_str(
        files("spacy_bigcnn.configs").joinpath("fast.cfg").read_text("utf-8"), interpolate=True
    )
    settings = {
        name: value
        for name, value in config["components"]["ner"]["model"].items()
        if name != "@architectures"
    }
    return _to_thinc(
        _architecture(**registry.resolve({"model": settings})["model"]), config["paths"]["start"]
    )


def _architecture(
    features: dict[str, Any], encoder: ModuleSpec, losses: dict[str, Any] | None = None, **settings: Any
) -> Architecture:
    # Sorted, since saving a config reorders its sections and the order fixes the input's columns.
    features, losses = (
        {name: block for name, block in sorted(each.items()) if block is not None}
        for each in (features, losses or {})
    )
    if not features or settings["window"] < 1:
        raise InputError("The model needs at least one feature, and a window of at least one character.")
    return Architecture(features, encoder, losses, **settings)


def _to_thinc(architecture: Architecture, default_start: str | None = None) -> Model:
    # Ask torch for the GPU's number, since thinc's ops always report 0. Test for CuPy, not for any GPU,
    # since thinc also counts Apple's, which we do not use.
    device = f"cuda:{require_cuda().current_device()}" if get_current_ops().name == "cupy" else "cpu"
    return Model("bigcnn_tagger", _forward, shims=[TaggerShim(architecture, device, default_start)])


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    return model.shims[0](inputs, is_train)


def make_bigcnn(
    directional: bool = True, gate: Literal["gcu", "glu", "none"] = "gcu", depth: int = 2
) -> ModuleSpec:
    """`BiGCNN.v1`: see `nn.encoders.bigcnn.BiGCNN`."""
    return ModuleSpec("BiGCNN", directional=directional, gate=gate, depth=depth)


def make_bilstm(width: int, depth: int = 1) -> ModuleSpec:
    """`BiLSTM.v1`: see `nn.encoders.bilstm.BiLSTM`."""
    return ModuleSpec("BiLSTM", width=width, depth=depth)


def make_grn(width: int) -> ModuleSpec:
    """`GRN.v1`: see `nn.encoders.grn.GRN`."""
    return ModuleSpec("GRN", width=width)


def make_transformer(depth: int = 2, heads: int = 4) -> ModuleSpec:
    """`Transformer.v1`: see `nn.encoders.transformer.Transformer`."""
    return ModuleSpec("Transformer", depth=depth, heads=heads)


def make_no_encoder() -> ModuleSpec:
    """`NoEncoder.v1`: the embeddings go straight to the CRF."""
    return ModuleSpec("Encoder")


def make_ccl(temperature: float = 0.3, weight: float = 1.0) -> ModuleSpec:
    """`CCL.v1`: see `nn.contrastive.CrossGranularityLoss`."""
    return ModuleSpec("CrossGranularityLoss", temperature=temperature, weight=weight)


def make_bcl(temperature: float = 0.05, weight: float = 1.0) -> ModuleSpec:
    """`BCL.v1`: see `nn.contrastive.BiGranularityLoss`."""
    return ModuleSpec("BiGranularityLoss", temperature=temperature, weight=weight)
