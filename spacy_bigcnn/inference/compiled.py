"""Runs a network of embedding tables and a BiLSTM on the CPU without torch, whose overhead for a
call is more than such a network needs for a sentence. The weights are read from the torch modules."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor, nn

from ..jit import kernel
from ..nn.embeddings import TableEmbedding
from ..nn.encoders.bilstm import BiLSTM
from ..nn.network import Network
from .matmul import TILE_ROWS, Affine, add_product, affine

_ABREAST = 2 * TILE_ROWS  # texts that take their steps together


class CompiledNetwork:
    @staticmethod
    def supports(network: Network) -> bool:
        return (
            network.device.type == "cpu"
            and isinstance(network.encoder, BiLSTM)
            and all(isinstance(embedding, TableEmbedding) for embedding in network.embeddings.values())
            and not network.projections
        )

    def __init__(self, network: Network) -> None:
        assert isinstance(network.encoder, BiLSTM)
        self._tables: dict[str, tuple[np.ndarray, int]] = {}
        self._width = 0
        for name, embedding in network.embeddings.items():
            assert isinstance(embedding, TableEmbedding)
            self._tables[name] = embedding.table().numpy(force=True), self._width
            self._width += embedding.width
        narrowing = network.narrowing
        self._narrowing = (
            _pack(narrowing.weight, narrowing.bias) if isinstance(narrowing, nn.Linear) else None
        )
        self._layers = [
            [_pack_lstm(lstm) for lstm in pair]
            for pair in zip(network.encoder.forwards, network.encoder.backwards)
        ]
        self._output = _pack(network.output.weight, network.output.bias)
        self._n_tags = network.output.out_features

    def __call__(self, inputs: Mapping[str, Sequence[np.ndarray]], offsets: np.ndarray) -> np.ndarray:
        """Emissions (chars, tags), for texts that come longest first."""
        x = np.zeros((offsets[-1], self._width), np.float32)
        for name, (table, column) in self._tables.items():
            _pool(x, column, table, *inputs[name])
        if self._narrowing is not None:
            x = affine(x, *self._narrowing)
        for forward, backward in self._layers:
            hidden = np.empty((len(x), 2 * forward[2].shape[1]), np.float32)
            _lstm(hidden, x, offsets, *forward, False)
            _lstm(hidden, x, offsets, *backward, True)
            x = hidden
        return affine(x, *self._output)[:, : self._n_tags].copy()


def _pack(weight: Tensor, bias: Tensor) -> Affine:
    return Affine.pack(weight.numpy(force=True), bias.numpy(force=True))


def _pack_lstm(lstm: nn.Module) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    from_input, from_state, input_bias, state_bias = lstm.parameters()
    return *_pack(from_input, input_bias + state_bias), _pack(from_state, state_bias).panels


@kernel
def _pool(
    x: np.ndarray, column: int, table: np.ndarray, rows: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> None:
    width, sets = table.shape[1], (len(offsets) - 1) // len(x)
    for i in range(len(x)):
        for place in range(sets):
            # Unsigned, or numba's check for negative indices would stop the loop being vectorised.
            left = np.uint64(column + place * width)
            for entry in range(offsets[i * sets + place], offsets[i * sets + place + 1]):
                row, weight = rows[entry], weights[entry]
                for j in range(width):
                    x[i, left + np.uint64(j)] += weight * table[row, j]


@kernel
def _lstm(
    hidden: np.ndarray,
    x: np.ndarray,
    offsets: np.ndarray,
    from_input: np.ndarray,
    bias: np.ndarray,
    from_state: np.ndarray,
    backward: bool,
) -> None:
    """Fill one direction's half of `hidden`."""
    width = from_state.shape[1]
    left = np.uint64(width if backward else 0)
    gates = np.empty((_ABREAST, len(bias)), np.float32)
    for first in range(0, len(offsets) - 1, _ABREAST):
        active = min(_ABREAST, len(offsets) - 1 - first)
        base = offsets[first]
        driven = affine(x[base : offsets[first + active]], from_input, bias)
        state, cell = np.zeros((active, width), np.float32), np.zeros((active, width), np.float32)
        for step in range(offsets[first + 1] - base):
            while offsets[first + active] - offsets[first + active - 1] <= step:
                active -= 1
            for n in range(active):
                i = offsets[first + n + 1] - 1 - step if backward else offsets[first + n] + step
                for j in range(len(bias)):
                    gates[n, j] = driven[i - base, j]
            add_product(gates, state, from_state, active)
            for n in range(active):
                for j in range(width):
                    cell[n, j] = _sigmoid(gates[n, width + j]) * cell[n, j] + _sigmoid(gates[n, j]) * _tanh(
                        gates[n, 2 * width + j]
                    )
                for j in range(width):
                    state[n, j] = _sigmoid(gates[n, 3 * width + j]) * _tanh(cell[n, j])
                i = offsets[first + n + 1] - 1 - step if backward else offsets[first + n] + step
                for j in range(width):
                    hidden[i, left + np.uint64(j)] = state[n, j]


_F = np.float32
# Lambert's continued fraction for tanh, cut off after 12 terms, as a ratio of polynomials in x².
_ABOVE = tuple(_F(c / 316234143225) for c in (78, 75075, 18378360, 1571349780, 45831035250, 316234143225))
_BELOW = tuple(
    _F(c / 316234143225) for c in (1, 3003, 1351350, 192972780, 9820936125, 151242416325, 316234143225)
)


@kernel
def _tanh(x: np.float32) -> np.float32:
    """Within 2e-6 of the true value. Unlike libm's, it can be vectorised."""
    x = min(max(x, _F(-7.2)), _F(7.2))
    square, a, b = x * x, _ABOVE, _BELOW
    above = ((((a[0] * square + a[1]) * square + a[2]) * square + a[3]) * square + a[4]) * square + a[5]
    below = (
        ((((b[0] * square + b[1]) * square + b[2]) * square + b[3]) * square + b[4]) * square + b[5]
    ) * square
    return x * above / (below + b[6])


@kernel
def _sigmoid(x: np.float32) -> np.float32:
    return _F(0.5) + _F(0.5) * _tanh(_F(0.5) * x)
