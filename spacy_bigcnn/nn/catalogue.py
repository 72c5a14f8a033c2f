"""The torch modules that a `ModuleSpec` may name."""

from typing import Any

from ..specs import ModuleSpec
from .bert import BertEmbedding
from .contrastive import BiGranularityLoss, CrossGranularityLoss
from .embeddings import MlpEmbedding, TableEmbedding, TunedEmbedding
from .encoders import Encoder
from .encoders.bigcnn import BiGCNN
from .encoders.bilstm import BiLSTM
from .encoders.grn import GRN
from .encoders.transformer import Transformer
from .glyphs import GlyphEmbedding, RadicalEmbedding

_EMBEDDINGS = (TableEmbedding, MlpEmbedding, TunedEmbedding, GlyphEmbedding, RadicalEmbedding, BertEmbedding)
_ENCODERS = (Encoder, BiGCNN, BiLSTM, GRN, Transformer)
_LOSSES = (CrossGranularityLoss, BiGranularityLoss)
_BY_NAME = {module.__name__: module for module in (*_EMBEDDINGS, *_ENCODERS, *_LOSSES)}


def build(spec: ModuleSpec, **sizes: Any) -> Any:
    """The module that `spec` names, given the `sizes` that depend on the rest of the network."""
    return _BY_NAME[spec.kind](**spec.settings, **sizes)
