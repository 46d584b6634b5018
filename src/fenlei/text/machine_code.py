"""A kernel as an object file that needs nothing of numba's to run."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from fenlei.text import intrinsics  # noqa: F401 (numba must know them before it meets them)

# Inlined into other kernels, or each call copies all of its arrays' descriptions.
_compile = numba.njit(
    error_model="numpy",
    forceinline=True,
    _nrt=False,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)
_WORD = ir.IntType(64)
# The words after an ndarray's object header, which NumPy's C interface fixes.
_DATA, _SHAPE, _STRIDES = 0, 2, 3
_callees: list[Any] = []  # numba's types hold them only weakly


def callee_type(function: Callable[..., Any]) -> Any:
    _callees.append(_compile(function))
    return numba.typeof(_callees[-1])


def compiled(kernel: Any, arguments: tuple[Any, ...], target: Any) -> bytes:
    """A line with the entry's symbol, one with its result's `struct` layout, then the object file.

    The entry takes one address: that of a word for each array, number or flag in `arguments`.
    """
    unpacked = _unpacker(types.Tuple(list(map(_type_of, arguments))))
    entry = _compile(lambda words: kernel(*unpacked(words)))
    entry.compile((types.voidptr,))
    (result,) = entry.overloads.values()
    module = binding.parse_assembly(entry.inspect_llvm(entry.signatures[0]))
    for function in module.functions:
        if function.is_declaration and function.name.lower().startswith(("numba", "nrt", "py")):
            raise TypeError(f"The kernel {kernel.__name__} needs {function.name} to run.")
    returned = result.signature.return_type
    parts = returned if isinstance(returned, types.BaseTuple) else [returned]
    layout = "".join(as_dtype(part).char for part in parts if part != types.none)
    return f"{result.fndesc.mangled_name}\n{layout}\n".encode() + bytes(target.emit_object(module))


def _type_of(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        layout = "C" if value.flags.c_contiguous else "A"
        return types.Array(numba.from_dtype(value.dtype), value.ndim, layout)
    if isinstance(value, tuple):
        return types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    if isinstance(value, float):
        return types.float64
    return types.boolean if type(value) is bool else types.int64


def _unpacker(kind: Any) -> Any:
    def unpack(typing: Any, words: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = builder.ptrtoint(arguments[0], _WORD)
            loaded = (_word(builder, first, place) for place in count())
            return _value(context, builder, kind, loaded)

        return kind(words), build

    return intrinsic(unpack)


def _word(builder: Any, address: Any, place: int) -> Any:
    return builder.load(builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [_WORD(place)]))


def _value(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_value(context, builder, k, words) for k in kind])
    if kind == types.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    if not isinstance(kind, types.Array):
        return context.cast(builder, next(words), types.int64, kind)
    fields = builder.add(next(words), _WORD(object.__basicsize__))
    shape, strides = (
        [_word(builder, _word(builder, fields, field), axis) for axis in range(kind.ndim)]
        for field in (_SHAPE, _STRIDES)
    )
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.inttoptr(_word(builder, fields, _DATA), array.data.type),
        shape=cgutils.pack_array(builder, shape),
        strides=cgutils.pack_array(builder, strides),
        itemsize=_WORD(as_dtype(kind.dtype).itemsize),
        meminfo=None,
    )
    return array._getvalue()
