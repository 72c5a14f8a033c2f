"""Runs a network of embedding tables and a BiLSTM on the CPU, in 8 bits and without torch.

Torch's overhead for one call is more than such a network needs for a whole sentence.
"""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from ..errors import MismatchedWeights
from ..jit import kernel
from ..model import Architecture, Model, Weights, tag_axes
from ..specs import ModuleSpec
from ..tags import count_tags
from ..text.texts import Texts
from .lstm import run_bilstm
from .matmul import (
    BLOCK_ROWS,
    QuantizedLinear,
    QuantizedRows,
    empty_rows,
    quantize_rows,
    quantized_linear,
)

_LSTM_GATES = 4
_EMBEDDING_ROWS = 2 * BLOCK_ROWS  # characters embedded at a time


class CompiledNetwork:
    """Computes the emissions of `nn.network.Network`, up to quantization error.

    :param model: One whose architecture this class `supports`.
    """

    @staticmethod
    def supports(architecture: Architecture) -> bool:
        """Whether a model of this `architecture` can tag without torch."""
        is_tables = all(f.gives_bags and not f.projected_width() for f in architecture.features.values())
        return architecture.int8 and architecture.encoder.kind == "BiLSTM" and is_tables

    def __init__(self, model: Model) -> None:
        architecture, weights = model.architecture, _CheckedWeights(model.weights)
        self._features = list(architecture.features.values())
        specs = {name: feature.embedding() for name, feature in architecture.features.items()}
        self._tables = tuple(weights.table(f"embeddings.{name}", spec) for name, spec in specs.items())
        widths = [spec.settings["width"] * spec.settings.get("sets", 1) for spec in specs.values()]
        self._columns = [0, *accumulate(widths)]
        self._input_width = architecture.width or sum(widths)
        self._narrowing = None
        if self._input_width != sum(widths):
            self._narrowing = QuantizedLinear.pack(
                *weights.linear("narrowing", sum(widths), self._input_width)
            )
        width, depth = (architecture.encoder.settings[name] for name in ("width", "depth"))
        self._layers = [
            [weights.lstm(f"encoder.{direction}.{n}", size, width) for direction in ("forwards", "backwards")]
            for n, size in enumerate([self._input_width, *[2 * width] * (depth - 1)])
        ]
        self._width, n_tags = 2 * width, count_tags(len(model.labels))
        heads = [weights.linear(f"{head}output", self._width, n_tags) for head in model.heads]
        self._output = QuantizedLinear.pack(*map(np.concatenate, zip(*heads)))
        self._n_outputs = n_tags * len(heads)
        weights.check_all_taken()

    def __call__(self, batches: Iterable[Texts]) -> Iterable[np.ndarray]:
        """The emissions (chars, tags) of each batch of folded texts, which come longest first."""
        return map(self._run, batches)

    def _run(self, texts: Texts) -> np.ndarray:
        x, n_chars = self._embed(texts), len(texts.codes)
        hidden = run_bilstm(x, texts.offsets, self._layers[0], self._width // 2)
        for layer in self._layers[1:]:
            x = empty_rows(n_chars, self._width)
            quantize_rows(hidden, n_chars, self._width, x, 0)
            hidden = run_bilstm(x, texts.offsets, layer, self._width // 2)
        return quantized_linear(hidden, self._width, self._output)[:, : self._n_outputs].copy()

    def _embed(self, texts: Texts) -> QuantizedRows:
        """The encoder's input. It is made a block of characters at a time, which stays in cache."""
        bags, n_chars, total = (
            [feature(texts) for feature in self._features],
            len(texts.codes),
            self._columns[-1],
        )
        x = empty_rows(n_chars, self._input_width)
        for first_char in range(0, n_chars, _EMBEDDING_ROWS):
            pooled = np.zeros((min(_EMBEDDING_ROWS, n_chars - first_char), total), np.float32)
            for table, feature_bags, start, end in zip(self._tables, bags, self._columns, self._columns[1:]):
                _pool(pooled, first_char, start, end, table, *feature_bags)
            narrowed = quantized_linear(pooled, total, self._narrowing) if self._narrowing else pooled
            quantize_rows(narrowed, len(narrowed), self._input_width, x, first_char)
        return x


class _CheckedWeights:
    """Hands out weights by their torch names. The kernels check no bounds, so every shape is checked here."""

    def __init__(self, weights: Weights) -> None:
        self._unused = dict(weights)

    def take(self, name: str, *shape: int) -> np.ndarray:
        """The weight `name` as float32. Raises if it is missing or has another `shape`."""
        weight = self._unused.pop(name, None)
        if weight is None or weight.shape != shape:
            raise MismatchedWeights(name)
        return weight.astype(np.float32, copy=False)

    def linear(self, name: str, input_width: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        return self.take(f"{name}.weight", width, input_width), self.take(f"{name}.bias", width)

    def table(self, name: str, spec: ModuleSpec) -> np.ndarray:
        width = spec.settings["width"]
        table = self.take(f"{name}.weight", spec.settings["rows"], width)
        if spec.kind == "MlpEmbedding":  # The MLP maps single rows, so apply it to the table once.
            weight, bias = self.linear(f"{name}.mlp.1", width, width)
            return (np.maximum(table, 0, dtype=np.float64) @ weight.T + bias).astype(np.float32)
        return table

    def lstm(self, name: str, input_width: int, width: int) -> tuple[QuantizedLinear, QuantizedLinear]:
        gates = _LSTM_GATES * width
        bias = self.take(f"{name}.bias_ih_l0", gates) + self.take(f"{name}.bias_hh_l0", gates)
        return (
            QuantizedLinear.pack(self.take(f"{name}.weight_ih_l0", gates, input_width), bias),
            QuantizedLinear.pack(self.take(f"{name}.weight_hh_l0", gates, width)),
        )

    def check_all_taken(self) -> None:
        """Raise if the model has a weight that was not used, other than a CRF's or a training loss's."""
        if unused := [name for name in self._unused if not (tag_axes(name) or name.startswith("losses."))]:
            raise MismatchedWeights(unused[0])


@kernel
def _pool(
    x: np.ndarray,
    first_char: int,
    start: int,
    end: int,
    table: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
) -> None:
    """An embedding bag: add the weighted `table` rows of each character to its row of `x[:, start:end]`.

    :param first_char: The character of the batch that row 0 of `x` stands for.
    :param rows: With `offsets` and `weights`, the feature's `Bags` for the whole batch.
    """
    width = table.shape[1]
    sets = (end - start) // width
    for i in range(len(x)):
        for set_index in range(sets):
            # Unsigned, or numba's check for negative indices would stop the loop being vectorised.
            column, bag = np.uint64(start + set_index * width), (first_char + i) * sets + set_index
            for entry in range(offsets[bag], offsets[bag + 1]):
                row, weight = rows[entry], weights[entry]
                for j in range(width):
                    x[i, column + np.uint64(j)] += weight * table[row, j]
