"""Calls of the C interface, in LLVM's terms. The structs are those of fitline.h."""

from collections.abc import Sequence
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.np.numpy_support import as_dtype

from ... import _core

INT, INT64, POINTER = ir.IntType(32), ir.IntType(64), cgutils.voidptr_t
_COLUMN = ir.LiteralStructType([POINTER, INT64, INT, INT])
_POINTS = ir.LiteralStructType([ir.ArrayType(_COLUMN, 4), INT64, INT, INT])  # the 4th is weights
_NO_MEMORY, _INVALID = -2, -1

# By name, so that code in Numba's cache finds them in a later process.
for _name, _address in _core.C_ADDRESSES.items():
    binding.add_symbol(f"fitline_{_name}", _address)


def declare(builder: Any, name: str, returns: Any, parameters: Sequence[Any]) -> Any:
    signature = ir.FunctionType(returns, parameters)
    return cgutils.get_or_insert_function(builder.module, signature, f"fitline_{name}")


def call(builder: Any, name: str, *arguments: Any, returns: Any = INT) -> Any:
    values = [builder.bitcast(a, POINTER) if a.type.is_pointer else a for a in arguments]
    return builder.call(declare(builder, name, returns, [v.type for v in values]), values)


def refuse(context: Any, builder: Any, wrong: Any, message: str, error: type = ValueError) -> None:
    with cgutils.if_unlikely(builder, wrong):
        context.call_conv.return_user_exc(builder, error, (message,))


def checked(context: Any, builder: Any, code: Any, message: str) -> Any:
    """The code that a call returned, unless it is a failure. `message` says why it is invalid."""
    refuse(context, builder, builder.icmp_signed("==", code, INT(_INVALID)), message)
    lacking = builder.icmp_signed("==", code, INT(_NO_MEMORY))
    refuse(context, builder, lacking, "out of memory", MemoryError)
    return code


def is_absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


def omits(nan_policy: Any) -> bool:
    policy = "propagate" if is_absent(nan_policy) else getattr(nan_policy, "literal_value", None)
    if policy not in ("omit", "propagate"):
        raise TypingError(
            'in compiled code, nan_policy is the constant "omit" or "propagate", '
            "which gives the status NONFINITE"
        )
    return policy == "omit"


def check_types(points: Any, y: Any, z: Any, weights: Any) -> None:
    """Of an (n, d) array, or of two or three columns."""
    if is_absent(y) and not is_absent(z):
        raise TypingError("z needs y")
    first = ("points", points, 2) if is_absent(y) else ("x", points, 1)
    others = [("y", y, 1), ("z", z, 1), ("weights", weights, 1)]
    for name, given, ndim in [first, *(other for other in others if not is_absent(other[1]))]:
        array = given.type if name == "weights" and isinstance(given, types.Optional) else given
        if not (
            isinstance(array, types.Array)
            and array.ndim == ndim
            and isinstance(array.dtype, types.Float | types.Integer | types.Boolean)
        ):
            raise TypingError(
                f"in compiled code, {name} must be a {ndim}-D array of real numbers; got {given}"
            )


def view_points(
    context: Any, builder: Any, kinds: Sequence[Any], values: Sequence[Any], omit: bool
) -> tuple[Any, Any]:
    """A pointer to the fitline_points of (points, y, z, weights), and their dimension."""
    points = cgutils.alloca_once(builder, _POINTS, zfill=True)
    first = context.make_array(kinds[0])(context, builder, values[0])
    rows, *width = cgutils.unpack_tuple(builder, first.shape)

    def set_column(place: int, kind: Any, value: Any, index: int = 0) -> None:
        if isinstance(kind, types.Optional):
            optional = context.make_helper(builder, kind, value)
            with builder.if_then(cgutils.as_bool_bit(builder, optional.valid)):
                set_column(place, kind.type, optional.data)
            return
        array, dtype = context.make_array(kind)(context, builder, value), as_dtype(kind.dtype)
        uneven = builder.icmp_signed("!=", builder.extract_value(array.shape, 0), rows)
        refuse(context, builder, uneven, "the coordinates and weights must have the same length")
        strides = cgutils.unpack_tuple(builder, array.strides)
        start = cgutils.pointer_add(
            builder, array.data, builder.mul(strides[-1], INT64(index)), POINTER
        )
        for field, part in enumerate(
            (start, strides[0], INT(ord(dtype.kind)), INT(dtype.itemsize))
        ):
            builder.store(part, cgutils.gep_inbounds(builder, points, 0, 0, place, field))

    if width:
        dims = width[0]
        wrong = builder.icmp_unsigned(">", builder.sub(dims, INT64(2)), INT64(1))
        refuse(context, builder, wrong, "points must have shape (n, 2) or (n, 3)")
    else:
        dims = INT64(2 if is_absent(kinds[2]) else 3)
    for place, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        if width and place < 3:  # of two columns, the third is not read
            set_column(place, kinds[0], values[0], place)
        elif not is_absent(kind):
            set_column(place, kind, value)
    for field, part in enumerate((rows, builder.trunc(dims, INT), INT(int(omit))), 1):
        builder.store(part, cgutils.gep_inbounds(builder, points, 0, field))
    return points, dims


def python_object(boxing: Any, value: Any) -> Any:
    """A new reference to a class or a function, which is found by its name."""
    return boxing.pyapi.unserialize(boxing.pyapi.serialize_object(value))
