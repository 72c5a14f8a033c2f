"""A matrix product in 8 bits that compiled code can call on a handful of rows.

An LSTM step multiplies a few rows, where calling a library costs more than the arithmetic. Each row
of the input and each column of the weights has a scale of its own, and the sums are integers, so a
text's result is the same to the bit in any batch.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numpy._core._multiarray_umath import __cpu_features__

from ..jit import helper, kernel

_CPU = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_VNNI = "+avx512vnni" in _CPU or "+avxvnni" in _CPU
_SDOT = __cpu_features__.get("ASIMDDP", False)  # ARM's dot product, which LLVM's list leaves out on Linux
_LANES = 16 if "+avx512bw" in _CPU else 4 if _SDOT else 8  # 32-bit accumulators in a vector register

# One instruction adds a group of products to each lane. With VNNI or SDOT, that is four pairs of bytes;
# VNNI's inputs must be unsigned, hence their zero point. On other CPUs it is two pairs of 16-bit numbers.
_WEIGHT, _GROUP = (np.int8, 4) if _VNNI or _SDOT else (np.int16, 2)
_INPUT, _ZERO_POINT = (np.uint8, 128) if _VNNI else (_WEIGHT, 0)

# The output is computed in tiles of TILE_ROWS rows by _PANEL columns, sized so that the accumulators stay
# in vector registers: 24 of AVX-512's or ARM's 32, or 12 of AVX2's 16.
TILE_ROWS = 6
_PANEL = 64 if _LANES == 16 else 16
BLOCK_ROWS = 16 * TILE_ROWS  # few enough rows to stay in cache between quantizing and multiplying


class QuantizedRows(NamedTuple):
    """Activations quantized to 8 bits. Row `n` stands for `(values[n] - _ZERO_POINT) * scales[n]`.

    :param values: (rows, width), with the width padded to a multiple of `_GROUP`.
    :param scales: (rows,) float32.
    """

    values: np.ndarray
    scales: np.ndarray


class QuantizedLinear(NamedTuple):
    """The layer `x @ weight.T + bias` with 8-bit weights, laid out for `multiply`.

    A panel is `_PANEL` output columns, and the outputs are padded with zeros to whole panels.

    :param panels: (panels, groups of inputs, _PANEL), with a group's weights in each 32-bit word.
    :param corrections: (outputs,), added to the integer sums to cancel the inputs' zero point.
    :param scales: (outputs,), what one unit of each column's weights stands for.
    :param bias: (outputs,) float32.
    """

    panels: np.ndarray
    corrections: np.ndarray
    scales: np.ndarray
    bias: np.ndarray

    @classmethod
    def pack(cls, weight: np.ndarray, bias: np.ndarray | None = None) -> "QuantizedLinear":
        """Quantize a torch layer's `weight` (outputs, inputs), and keep its `bias` (outputs,) if any."""
        extra = -len(weight) % _PANEL
        padded = np.pad(weight, ((0, extra), (0, -weight.shape[1] % _GROUP)))
        scales = np.maximum(np.abs(padded).max(axis=1), np.float32(1e-20)) / np.float32(127)
        values = np.rint(padded / scales[:, None]).astype(_WEIGHT)
        panels = values.view(np.int32).reshape(len(values) // _PANEL, _PANEL, -1).transpose(0, 2, 1)
        # Aligned to a cache line, or every vector load would straddle two.
        memory = np.empty(panels.size + 16, np.int32)
        aligned = memory[-memory.ctypes.data % 64 // 4 :][: panels.size].reshape(panels.shape)
        aligned[:] = panels
        padded_bias = np.zeros_like(scales) if bias is None else np.pad(bias, (0, extra))
        return cls(aligned, -_ZERO_POINT * values.sum(axis=1, dtype=np.int32), scales, padded_bias)


def empty_rows(n_rows: int, width: int) -> QuantizedRows:
    """An uninitialised buffer for `n_rows` quantized rows of `width` values."""
    return QuantizedRows(np.empty((n_rows, width + -width % _GROUP), _INPUT), np.empty(n_rows, np.float32))


@kernel
def quantize_rows(x: np.ndarray, n_rows: int, width: int, into: QuantizedRows, first: int) -> None:
    """Quantize `x[:n_rows, :width]` to the rows of `into` from `first` on, each by its largest magnitude."""
    values, scales = into
    for i in range(n_rows):
        # LLVM vectorises a maximum of integers but not one of floats. With the sign bit cleared, floats
        # compare as their bit patterns do, so this finds the largest magnitude.
        peak = np.int32(0)
        for j in range(width):
            peak = max(peak, np.int32(np.float32(x[i, j]).view(np.int32) & 0x7FFFFFFF))
        scales[first + i] = max(np.int32(peak).view(np.float32), np.float32(1e-20)) / np.float32(127)
    for i in range(n_rows):
        row, factor = np.uint64(first + i), np.float32(1) / scales[first + i]
        for j in range(width):
            values[row, j] = np.int32(np.rint(x[i, j] * factor)) + _ZERO_POINT


_SUMS, _FLOATS = ir.VectorType(ir.IntType(32), _LANES), ir.VectorType(ir.FloatType(), _LANES)


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, _SUMS(list(lanes)))


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.VectorType(scalar.type, _LANES)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, ir.IntType(32)(0)), [0] * _LANES)


def _add_dot_products(builder: Any, sums: Any, inputs: Any, weights: Any) -> Any:
    """In each lane, add the products of a group of inputs and weights."""
    if _VNNI:
        name = f"llvm.x86.avx512.vpdpbusd.{32 * _LANES}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_SUMS, [_SUMS] * 3), name)
        return builder.call(function, [sums, inputs, weights])
    if _SDOT:
        # As assembly, since LLVM refuses its own intrinsic on a CPU whose name it does not know.
        binding.initialize_native_asmparser()
        code = ".arch_extension dotprod\nsdot $0.4s, $2.16b, $3.16b"
        return builder.asm(
            ir.FunctionType(_SUMS, [_SUMS] * 3), code, "=w,0,w,w", [sums, inputs, weights], False
        )
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * _LANES) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(side, narrow), wide) for side in (inputs, weights)))
    even, odd = (_shuffle(builder, products, range(first, 2 * _LANES, 2)) for first in (0, 1))
    return builder.add(sums, builder.add(even, odd))  # LLVM turns this into one pmaddwd and an add.


def _tile(n_rows: int) -> Any:
    """The part of `multiply` for `n_rows` rows and one panel's columns, with the sums in registers."""

    @intrinsic
    def tile(
        typing: Any, out: Any, x: Any, layer: Any, accumulate: Any, out_row: Any, row: Any, panel: Any
    ) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            kinds = [signature.args[0], *signature.args[1], *signature.args[2]]
            arrays = [arguments[0], *(a for n in (1, 2) for a in cgutils.unpack_tuple(builder, arguments[n]))]
            out, values, row_scales, panels, corrections, scales, bias = (
                (kind, context.make_array(kind)(context, builder, array))
                for kind, array in zip(kinds, arrays)
            )
            accumulate, out_row, row, panel = arguments[3:]
            index = context.get_value_type(types.intp)

            def at(element: Any, array: Any, *indices: Any) -> Any:
                address = cgutils.get_item_pointer(context, builder, array[0], array[1], indices)
                return builder.bitcast(address, element.as_pointer())

            def load(element: Any, array: Any, *indices: Any) -> Any:
                return builder.load(at(element, array, *indices), align=4)

            rows = [builder.add(row, index(n)) for n in range(n_rows)]
            parts = [index(lane) for lane in range(0, _PANEL, _LANES)]
            columns = [builder.add(builder.mul(panel, index(_PANEL)), part) for part in parts]
            sums = [
                [cgutils.alloca_once_value(builder, load(_SUMS, corrections, column)) for column in columns]
                for _ in rows
            ]
            with cgutils.for_range(builder, builder.extract_value(panels[1].shape, 1)) as group:
                weights = [load(_SUMS, panels, panel, group.index, part) for part in parts]
                for i, totals in zip(rows, sums):
                    word = load(ir.IntType(32), values, i, builder.mul(group.index, index(_GROUP)))
                    inputs = _broadcast(builder, word)
                    for total, part in zip(totals, weights):
                        builder.store(_add_dot_products(builder, builder.load(total), inputs, part), total)
            for i, totals in zip(rows, sums):
                row_scale = _broadcast(builder, load(ir.FloatType(), row_scales, i))
                for column, total in zip(columns, totals):
                    target = at(_FLOATS, out, builder.add(out_row, i), column)
                    base = builder.load(
                        builder.select(accumulate, target, at(_FLOATS, bias, column)), align=4
                    )
                    product = builder.fmul(builder.sitofp(builder.load(total), _FLOATS), row_scale)
                    product = builder.fmul(product, load(_FLOATS, scales, column))
                    builder.store(builder.fadd(base, product), target, align=4)

        return types.void(out, x, layer, types.boolean, types.intp, types.intp, types.intp), emit

    return tile


_full_tile, _half_tile, _one_row = _tile(TILE_ROWS), _tile(TILE_ROWS // 2), _tile(1)


@helper
def multiply(
    x: QuantizedRows, n_rows: int, layer: QuantizedLinear, out: np.ndarray, out_row: int, accumulate: bool
) -> None:
    """Write the output of `layer` for `x[:n_rows]` to the rows of `out` from `out_row` on.

    :param accumulate: Add the product to what those rows hold, instead of to the bias.
    """
    for panel in range(len(layer.panels)):
        row = 0
        while row + TILE_ROWS <= n_rows:
            _full_tile(out, x, layer, accumulate, out_row, row, panel)
            row += TILE_ROWS
        if row + TILE_ROWS // 2 <= n_rows:
            _half_tile(out, x, layer, accumulate, out_row, row, panel)
            row += TILE_ROWS // 2
        for last in range(row, n_rows):
            _one_row(out, x, layer, accumulate, out_row, last, panel)


def quantized_linear(x: np.ndarray, width: int, layer: QuantizedLinear) -> np.ndarray:
    """Apply `layer` to the floats `x[:, :width]`. The caller cuts off the result's padding columns."""
    out = np.empty((len(x), len(layer.bias)), np.float32)
    _multiply_blocks(x, width, layer, empty_rows(BLOCK_ROWS, width), out)
    return out


@kernel
def _multiply_blocks(
    x: np.ndarray, width: int, layer: QuantizedLinear, block: QuantizedRows, out: np.ndarray
) -> None:
    for start in range(0, len(x), BLOCK_ROWS):
        n_rows = min(BLOCK_ROWS, len(x) - start)
        quantize_rows(x[start:], n_rows, width, block, 0)
        multiply(block, n_rows, layer, out, start, False)
