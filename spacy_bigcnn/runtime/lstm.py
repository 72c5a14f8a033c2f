"""A bidirectional LSTM layer, compiled."""

from collections.abc import Sequence

import numpy as np

from ..jit import helper, kernel
from .matmul import BLOCK_ROWS, TILE_ROWS, QuantizedLinear, QuantizedRows, empty_rows, multiply, quantize_rows

_BATCH_TEXTS = 2 * TILE_ROWS  # how many texts advance through their time steps together
_F = np.float32

Direction = tuple[QuantizedLinear, QuantizedLinear]  # the input-to-hidden and hidden-to-hidden weights


def run_bilstm(
    x: QuantizedRows, offsets: np.ndarray, directions: Sequence[Direction], width: int
) -> np.ndarray:
    """(chars, 2 * width): the states of one layer.

    :param x: The layer's input.
    :param offsets: Of the texts, which come longest first.
    :param directions: Forward, then backward.
    :param width: Of each direction.
    """
    hidden = np.empty((len(x.values), 2 * width), np.float32)
    scratch = (
        np.empty((2, BLOCK_ROWS), np.uint64),
        empty_rows(BLOCK_ROWS, x.values.shape[1]),
        empty_rows(_BATCH_TEXTS, width),
        np.empty((BLOCK_ROWS, len(directions[0][0].bias)), np.float32),
        np.empty((2, _BATCH_TEXTS, width), np.float32),
    )
    for backward, (from_input, from_state) in zip((False, True), directions):
        _run_direction(hidden, x.values, x.scales, offsets, from_input, from_state, backward, *scratch)
    return hidden


@kernel
def _run_direction(
    hidden: np.ndarray,
    values: np.ndarray,
    scales: np.ndarray,
    offsets: np.ndarray,
    from_input: QuantizedLinear,
    from_state: QuantizedLinear,
    backward: bool,
    plan: np.ndarray,
    inputs: QuantizedRows,
    quantized_state: QuantizedRows,
    gates: np.ndarray,
    memory: np.ndarray,
) -> None:
    """Fill one direction's half of `hidden`, (chars, 2 * width).

    The arguments from `plan` on are scratch space, since a kernel cannot allocate.

    :param values: With `scales`, the quantized input.
    """
    width = hidden.shape[1] // 2
    column = np.uint64(width if backward else 0)
    rows, counts, state, cell = plan[0], plan[1], memory[0], memory[1]
    for first in range(0, len(offsets) - 1, _BATCH_TEXTS):
        texts = offsets[first : first + _BATCH_TEXTS + 1]
        for n in range(_BATCH_TEXTS):
            for j in range(width):
                cell[n, j] = 0
        step = 0
        while step < texts[1] - texts[0]:
            # The input-to-hidden product does not depend on the state, so do several time steps at once.
            n_steps, n_rows = _plan_steps(texts, step, backward, rows, counts)
            for n in range(n_rows):
                inputs.scales[n] = scales[rows[n]]
                for j in range(values.shape[1]):
                    inputs.values[n, j] = values[rows[n], j]
            multiply(inputs, n_rows, from_input, gates, 0, False)
            gate_row = 0
            for planned in range(n_steps):
                active: int = np.int64(counts[planned])  # type: ignore[assignment]
                if step:
                    quantize_rows(state, active, width, quantized_state, 0)
                    multiply(quantized_state, active, from_state, gates, gate_row, True)
                _apply_gates(gates, gate_row, active, cell, state)
                for n in range(active):
                    row = rows[gate_row + n]
                    for j in range(width):
                        hidden[row, column + np.uint64(j)] = state[n, j]
                gate_row, step = gate_row + active, step + 1


@helper
def _plan_steps(
    offsets: np.ndarray, first: int, backward: bool, rows: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Choose as many time steps from `first` on as fit in `rows`. Returns how many steps and rows.

    :param rows: Gets the characters that these steps read, step by step.
    :param counts: Gets, for each step, how many texts have not yet ended.
    """
    step, n_rows = first, 0
    while step < offsets[1] - offsets[0] and n_rows + len(offsets) - 1 <= len(rows):
        active = 0
        while active < len(offsets) - 1 and step < offsets[active + 1] - offsets[active]:
            rows[n_rows + active] = offsets[active + 1] - 1 - step if backward else offsets[active] + step
            active += 1
        counts[step - first] = active
        step, n_rows = step + 1, n_rows + active
    return step - first, n_rows


@helper
def _apply_gates(gates: np.ndarray, gate_row: int, n_rows: int, cell: np.ndarray, state: np.ndarray) -> None:
    """One LSTM step for `n_rows` texts: c = σ(f) c + σ(i) tanh(g), h = σ(o) tanh(c).

    :param gates: From `gate_row` on, the pre-activations in torch's order: i, f, g, o.
    """
    width = cell.shape[1]
    for n in range(n_rows):
        i = np.uint64(gate_row + n)
        for j in range(width):
            update = _sigmoid(gates[i, j]) * _tanh(gates[i, 2 * width + j])
            cell[n, j] = _sigmoid(gates[i, width + j]) * cell[n, j] + update
    for n in range(n_rows):
        i = np.uint64(gate_row + n)
        for j in range(width):
            state[n, j] = _sigmoid(gates[i, 3 * width + j]) * _tanh(cell[n, j])


@helper
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, within 1e-4 of the true value. Unlike libm's, it can be vectorised."""
    x = min(max(x, _F(-4.97)), _F(4.97))
    square = x * x
    numerator = ((square + _F(378)) * square + _F(17325)) * square + _F(135135)
    denominator = ((_F(28) * square + _F(3150)) * square + _F(62370)) * square + _F(135135)
    return x * numerator / denominator


@helper
def _sigmoid(x: np.float32) -> np.float32:
    return _F(0.5) + _F(0.5) * _tanh(_F(0.5) * x)
