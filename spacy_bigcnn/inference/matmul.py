"""A matrix product that compiled code can call on a handful of rows.

An LSTM step multiplies a few rows, where calling BLAS costs more than the arithmetic. Here the
weights are laid out once, and each row is summed in the same order whatever rows accompany it, so
a text's result is the same to the bit in any batch.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from ..jit import kernel

# A tile of results fills the vector registers: 24 of AVX-512's 32, or 12 of AVX2's 16.
TILE_ROWS = 6
PANEL = 64 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 16


class Affine(NamedTuple):
    """`x @ weight.T + bias`, with zero columns added up to a multiple of PANEL."""

    panels: np.ndarray  # (panels, inputs, PANEL)
    bias: np.ndarray

    @classmethod
    def pack(cls, weight: np.ndarray, bias: np.ndarray) -> "Affine":
        extra = -len(weight) % PANEL
        panels = np.pad(weight, ((0, extra), (0, 0))).reshape(-1, PANEL, weight.shape[1]).transpose(0, 2, 1)
        # Aligned to a cache line, or every vector load would straddle two.
        memory = np.empty(panels.size + 16, np.float32)
        aligned = memory[-memory.ctypes.data % 64 // 4 :][: panels.size].reshape(panels.shape)
        aligned[:] = panels
        return cls(aligned, np.pad(bias, (0, extra)).astype(np.float32))


def _tile(n_rows: int) -> Any:
    """out[row:row + n_rows, panel's columns] += x[row:row + n_rows, :inputs] @ panels[panel]"""

    @intrinsic
    def tile(typing: Any, out: Any, x: Any, panels: Any, row: Any, panel: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            kinds = signature.args[:3]
            arrays = [context.make_array(kind)(context, builder, value) for kind, value in zip(kinds, values)]
            index, vector = context.get_value_type(types.intp), ir.VectorType(ir.FloatType(), PANEL)
            lanes = ir.Constant(ir.VectorType(ir.IntType(32), PANEL), None)

            def address(array: int, *indices: Any) -> Any:
                return cgutils.get_item_pointer(context, builder, kinds[array], arrays[array], indices)

            def vector_address(array: int, *indices: Any) -> Any:
                return builder.bitcast(address(array, *indices), vector.as_pointer())

            rows = [builder.add(values[3], index(n)) for n in range(n_rows)]
            outputs = [vector_address(0, row, builder.mul(values[4], index(PANEL))) for row in rows]
            sums = [cgutils.alloca_once_value(builder, builder.load(output, align=4)) for output in outputs]
            with cgutils.for_range(builder, builder.extract_value(arrays[2].shape, 1)) as loop:
                weights = builder.load(vector_address(2, values[4], loop.index, index(0)), align=4)
                for row, total in zip(rows, sums):
                    factor = builder.load(address(1, row, loop.index))
                    first = builder.insert_element(vector(ir.Undefined), factor, ir.IntType(32)(0))
                    product = builder.fmul(
                        builder.shuffle_vector(first, first, lanes), weights, flags=["contract"]
                    )
                    builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
            for output, total in zip(outputs, sums):
                builder.store(builder.load(total), output, align=4)

        return types.void(out, x, panels, types.intp, types.intp), emit

    return tile


_full_tile, _half_tile, _one_row = _tile(TILE_ROWS), _tile(TILE_ROWS // 2), _tile(1)
_BLOCK_ROWS = 16 * TILE_ROWS


@kernel
def add_product(out: np.ndarray, x: np.ndarray, panels: np.ndarray, n_rows: int) -> None:
    """out[:n_rows] += x[:n_rows] @ weight.T, for C-ordered float32 arrays. Columns of x past the
    weight's inputs are ignored."""
    for block in range(0, n_rows, _BLOCK_ROWS):
        end = min(block + _BLOCK_ROWS, n_rows)
        for panel in range(len(panels)):
            row = block
            while row + TILE_ROWS <= end:
                _full_tile(out, x, panels, row, panel)
                row += TILE_ROWS
            if row + TILE_ROWS // 2 <= end:
                _half_tile(out, x, panels, row, panel)
                row += TILE_ROWS // 2
            for last in range(row, end):
                _one_row(out, x, panels, last, panel)


@kernel
def affine(x: np.ndarray, panels: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = np.empty((len(x), len(bias)), np.float32)
    for row in range(len(x)):
        for column in range(len(bias)):
            out[row, column] = bias[column]
    add_product(out, x, panels, len(x))
    return out
