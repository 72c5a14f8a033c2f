"""Runs a network of embedding tables and a BiLSTM on the CPU in 8 bits, and without torch, whose
overhead for a call is more than such a network needs for a sentence. The weights are read from the
torch modules."""

from collections.abc import Mapping, Sequence

import numpy as np
from torch import nn

from ..jit import kernel
from ..nn.embeddings import TableEmbedding
from ..nn.encoders.bilstm import BiLSTM
from ..nn.network import Network
from .lstm import run_lstm
from .matmul import BLOCK_ROWS, Affine, Rounded, affine, multiply, room_for, round_rows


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
        self._names = list(network.embeddings)
        self._tables = tuple(each.table().numpy(force=True) for each in network.embeddings.values())  # type: ignore[operator]
        self._columns = np.cumsum([0, *network.input_widths.values()])
        self._narrowing, self._input_width = None, int(self._columns[-1])
        if isinstance(network.narrowing, nn.Linear):
            self._narrowing = Affine.pack(network.narrowing.weight, network.narrowing.bias)
            self._input_width = network.narrowing.out_features
        self._layers = [
            [_pack_lstm(lstm) for lstm in pair]
            for pair in zip(network.encoder.forwards, network.encoder.backwards)
        ]
        self._output = Affine.pack(network.output.weight, network.output.bias)
        self._width, self._n_tags = network.output.in_features, network.output.out_features

    def __call__(self, inputs: Mapping[str, Sequence[np.ndarray]], offsets: np.ndarray) -> np.ndarray:
        """Emissions (chars, tags), for texts that come longest first."""
        bags = tuple(tuple(inputs[name]) for name in self._names)
        x = _embed(offsets[-1], self._tables, bags, self._columns, self._narrowing, self._input_width)
        hidden = np.empty((offsets[-1], self._width), np.float32)
        for depth, (forward, backward) in enumerate(self._layers):
            if depth:
                x = room_for(len(hidden), self._width)
                round_rows(hidden, len(hidden), self._width, x, 0)
            run_lstm(hidden, *x, offsets, *forward, False)
            run_lstm(hidden, *x, offsets, *backward, True)
        return affine(hidden, self._width, self._output)[:, : self._n_tags].copy()


def _pack_lstm(lstm: nn.Module) -> tuple[Affine, Affine]:
    from_input, from_state, input_bias, state_bias = lstm.parameters()
    return Affine.pack(from_input, input_bias + state_bias), Affine.pack(from_state)


@kernel
def _embed(
    n_chars: int, tables: tuple, bags: tuple, columns: np.ndarray, narrowing: Affine | None, width: int
) -> Rounded:
    """The encoder's input."""
    x = room_for(n_chars, width)
    block = min(BLOCK_ROWS, n_chars)
    pooled, rounded = np.empty((block, columns[-1]), np.float32), room_for(block, columns[-1])
    if narrowing is not None:
        narrowed = np.empty((block, len(narrowing.bias)), np.float32)
    for top in range(0, n_chars, BLOCK_ROWS):
        n_rows = min(BLOCK_ROWS, n_chars - top)
        pooled.fill(0)
        for n in range(len(tables)):
            _pool(pooled, top, n_rows, columns[n], columns[n + 1], tables[n], bags[n])
        if narrowing is None:
            round_rows(pooled, n_rows, width, x, top)
        else:
            round_rows(pooled, n_rows, columns[-1], rounded, 0)
            multiply(rounded, n_rows, narrowing, narrowed, 0, False)
            round_rows(narrowed, n_rows, width, x, top)
    return x


@kernel
def _pool(x: np.ndarray, top: int, n_rows: int, start: int, end: int, table: np.ndarray, bags: tuple) -> None:
    """Add the bags of `n_rows` characters from `top` on to `x[:, start:end]`."""
    rows, offsets, weights = bags
    width = table.shape[1]
    sets = (end - start) // width
    for i in range(n_rows):
        for place in range(sets):
            # Unsigned, or numba's check for negative indices would stop the loop being vectorised.
            left, bag = np.uint64(start + place * width), (top + i) * sets + place
            for entry in range(offsets[bag], offsets[bag + 1]):
                row, weight = rows[entry], weights[entry]
                for j in range(width):
                    x[i, left + np.uint64(j)] += weight * table[row, j]
