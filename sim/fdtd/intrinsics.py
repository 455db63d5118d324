"""What compiled code calls to reach the vector update and the processor's floating-point mode."""

import ast
from functools import cache
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.core.config import CPU_FEATURES
from numba.extending import intrinsic

from .lanes import INDEX, LANE, Row, Site
from .scheme import Scheme
from .update import advance

ON_X86 = binding.get_process_triple().startswith("x86_64")
ON_ARM = binding.get_process_triple().startswith(("aarch64", "arm64"))
FLUSH_DENORMALS = 0x8040 if ON_X86 else 1 << 24  # FTZ and DAZ of MXCSR, or FZ of FPCR


@cache
def native_lanes() -> int:
    return 16 if "+avx512f" in (get_host_cpu_features() if CPU_FEATURES is None else CPU_FEATURES) else 8


def _advance_row(_: Any, choice: Any, kind: Any, arrays: Any, offsets: Any) -> Any:
    """Step the vectors `first` to `last` of the row (y, z). `choice` is a literal `Scheme`."""
    if not isinstance(choice, types.StringLiteral) or not isinstance(kind, types.StringLiteral):
        return None
    scheme = Scheme(*ast.literal_eval(choice.literal_value))

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        if not kind.literal_value:
            return
        fields, states, coefficients, descriptors, magnetic, along_x, along_y, along_z = (
            context.make_array(array)(context, builder, value).data
            for array, value in zip(arrays, cgutils.unpack_tuple(builder, arguments[2]), strict=True)
        )
        start, described, y_stride, z_stride, y, z, first, last = cgutils.unpack_tuple(builder, arguments[3])

        def moved(pointer: Any, offset: Any, scale: int = 1) -> Any:
            return builder.gep(pointer, [builder.mul(offset, INDEX(scale))])

        row = Row(
            moved(fields, start, scheme.lanes),
            states,
            coefficients,
            moved(magnetic if kind.literal_value == "H" else descriptors, described),
            (along_x, moved(along_y, y, 6 * scheme.sections), moved(along_z, z, 6 * scheme.sections)),
            (y_stride, z_stride),
        )
        site = Site(builder, scheme, row, kind.literal_value)
        with builder.if_then(builder.icmp_signed("<", first, last)), site.each_vector(first, last):
            for each in kind.literal_value:
                advance(scheme, each, site)

    return types.void(choice, kind, arrays, offsets), emit


def _exchange_float_mode(_: Any, kept: Any, added: Any) -> Any:
    """Set the floating-point mode to (mode & kept) | added, and return what it was."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        def changed(mode: Any) -> Any:
            return builder.or_(builder.and_(mode, arguments[0]), arguments[1])

        if ON_ARM:
            mode = builder.asm(ir.FunctionType(INDEX, []), "mrs $0, fpcr", "=r", [], True)
            builder.asm(ir.FunctionType(ir.VoidType(), [INDEX]), "msr fpcr, $0", "r", [changed(mode)], True)
            return mode
        if not ON_X86:
            return INDEX(0)
        slot = cgutils.alloca_once(builder, LANE)
        address = builder.bitcast(slot, cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.sse.stmxcsr"), [address])
        mode = builder.zext(builder.load(slot), INDEX)
        builder.store(builder.trunc(changed(mode), LANE), slot)
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.sse.ldmxcsr"), [address])
        return mode

    return types.int64(types.int64, types.int64), emit


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Call an element's line to the second-level cache. The index may be out of bounds."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        first = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first, [arguments[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, LANE, LANE, LANE])
        call = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(call, [address, LANE(0), LANE(2), LANE(1)])

    return types.void(array, types.int64), emit


prefetch = intrinsic(_prefetch)
advance_row = intrinsic(prefer_literal=True)(_advance_row)
exchange_float_mode = intrinsic(_exchange_float_mode)
