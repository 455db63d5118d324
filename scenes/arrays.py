"""A NumPy array as a frozen field of a scene."""

import base64
import math
import operator
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema

from .units import LARGEST

MAX_LISTED_VALUES = 4096
MAX_BYTES = 4 << 30
MAX_AXES = 64  # NumPy's own


class Array:
    """Finite numbers that compare by value. Small ones are saved as lists and large ones compressed."""

    def __init__(self, source: Any) -> None:
        try:
            values = _unpack(**source) if isinstance(source, dict) else np.array(source)
        except OverflowError:
            raise ValueError(
                f"the array is over the limit of {MAX_BYTES >> 30} GB. Make it coarser."
            ) from None
        except (TypeError, ValueError, SyntaxError, zlib.error):
            values = np.array(None)
        if values.dtype.kind not in "iuf" or not values.size or not np.isfinite(values).all():
            raise ValueError("not an array of finite numbers. Give a list, or lists of equal length.")
        if max(float(values.max()), -float(values.min())) > LARGEST:
            raise ValueError("a value in it is too far from any physical one. Check the exponents.")
        values.flags.writeable = False
        self.values: NDArray[Any] = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype, copy=copy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Array) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash((self.values.shape, self.values.flat[0].item(), self.values.flat[-1].item()))

    def __repr__(self) -> str:
        return f"Array(shape={self.values.shape})"

    def _pack(self) -> Any:
        if self.values.size <= MAX_LISTED_VALUES:
            return self.values.tolist()
        data = base64.b64encode(zlib.compress(self.values.tobytes())).decode()
        return {"shape": list(self.values.shape), "dtype": self.values.dtype.str, "zlib": data}

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda source: source if isinstance(source, cls) else cls(source),
            serialization=core_schema.plain_serializer_function_ser_schema(cls._pack),
            json_schema_input_schema=core_schema.union_schema(
                [core_schema.list_schema(), core_schema.dict_schema()]
            ),
        )


def _unpack(shape: list[int], dtype: str, **packed: str) -> NDArray[Any]:
    size = max(math.prod(map(operator.index, shape[:MAX_AXES])) * np.dtype(dtype).itemsize, 1)
    if size > MAX_BYTES:
        raise OverflowError
    data = zlib.decompressobj().decompress(base64.b64decode(packed.get("zlib", "")), size)
    return np.frombuffer(data, dtype).reshape(shape)
