"""A pack is the 16 bytes of neighbouring nodes that a thread moves in one instruction, held as a tuple."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from .card import SIMULATED

PACK_BYTES = 16
OPERATIONS = {"fadd": np.add, "fsub": np.subtract, "fmul": np.multiply, "fdiv": np.divide}


def pack_size(bits: int) -> int:
    return 8 * PACK_BYTES // bits


@cache
def pack_functions(size: int) -> dict[str, Callable[..., Any]]:
    """`load(array, index)`, `store(array, index, pack)`, `prefetch(array, index)` and the `OPERATIONS`."""
    return _simulated(size) if SIMULATED else _compiled(size)


def _simulated(size: int) -> dict[str, Callable[..., Any]]:
    def places(array: Any, index: int) -> range:
        if index % size or index < 0:
            raise IndexError(f"a GPU cannot reach a pack at {index}")
        return range(index, index + size)

    def store(array: Any, index: int, pack: Any) -> None:
        for place, value in zip(places(array, index), pack, strict=True):
            array[place] = value

    return OPERATIONS | {
        "load": lambda array, index: tuple(array[place] for place in places(array, index)),
        "store": store,
        "prefetch": lambda array, index: None,
    }


def _compiled(size: int) -> dict[str, Callable[..., Any]]:
    from numba.cuda import cgutils, types
    from numba.cuda.extending import intrinsic

    def address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), size)
        return builder.bitcast(builder.gep(first, [arguments[1]]), vector.as_pointer())

    def load(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, *call: Any) -> Any:
            vector = builder.load(address(context, builder, *call), align=PACK_BYTES)
            parts = [builder.extract_element(vector, ir.IntType(32)(part)) for part in range(size)]
            return cgutils.pack_array(builder, parts)

        return types.UniTuple(array.dtype, size)(array, types.int64), emit

    def store(_: Any, array: Any, index: Any, pack: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            target = address(context, builder, signature, arguments)
            vector = target.type.pointee(ir.Undefined)
            for part, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
                vector = builder.insert_element(vector, value, ir.IntType(32)(part))
            builder.store(vector, target, align=PACK_BYTES)

        return types.void(array, types.int64, pack), emit

    def prefetch(_: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, *call: Any) -> None:
            target = address(context, builder, *call)
            shape = ir.FunctionType(ir.VoidType(), [target.type])
            builder.asm(shape, "prefetch.L2 [$0];", "l", [target], True)

        return types.void(array, types.int64), emit

    def operation(name: str) -> Callable[..., Any]:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(*(cgutils.unpack_tuple(builder, pack) for pack in arguments), strict=True)
            return cgutils.pack_array(builder, [getattr(builder, name)(*pair) for pair in pairs])

        return lambda _, left, right: (left(left, left), emit)

    functions = {"load": load, "store": store, "prefetch": prefetch} | {n: operation(n) for n in OPERATIONS}
    return {name: intrinsic(function) for name, function in functions.items()}
