"""Ways to damage text, plain data, binary headers and HDF5 files, each aware of their structure."""

import math
import re
import struct

import h5py
import numpy as np

NUMBERS = """0 -0 -1 1 2 3 7 0.5 0.005 0.1 0.4 360 1000 32768 65536 1e6 2147483648 1e12 1e19 1e30 1e99 -1e99
1e308 1e999 1e-9 1e-12 1e-30 1e-99 1e-320 inf -inf nan .inf .nan
1,5 1.000,5 1_0 0x10 1e . +-1 1d-9 ² ٣""".split()  # noqa: SIM905
NUMBERS += ["9" * 30, "9" * 400, "9" * 5000]
MARKS = [
    *" \t\n\r\f\0,;:=#\"'`\\[]{}()*&!|>%?@<~-+.é",
    *"\x1a\x85\xa0\xb5\u200b\u2028\u202f\u2212\u201c\ufeff",
]
MARKS += ["\N{BRICK}", "&a ", "*a", "<<: ", "!!binary ", "!!set ", "!!int ", "!!timestamp ", "? ", "\n---\n"]
ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252", "shift_jis")
VALUES = [None, True, "", "x", [], {}, [[]], [0, 0], [1, 2, 3], {"a": 1}, 0, -1, 1, 3, 0.5, 1e-9, 1e-99, 1e4]
VALUES += [1e9, 1e99, 10**5, 10**30, math.inf, math.nan, "1 m", "1 ns", "1 GHz", "100 %", "= 1 / 0", "= x"]
_TOKEN = re.compile(r"[-+]?\d[\d.]*(?:[eE][-+]?\d+)?|\w+|.", re.DOTALL)
_NUMBER = re.compile(r"[-+]?\d+\.?\d*(?:[eE][-+]?\d+)?")


def words_of(text):
    return sorted(set(re.findall(r"[A-Za-z_]\w*", text)))


def damaged_text(random, text, donors=()):
    """One line changed. `donors` are further lines to borrow from."""
    lines = text.split("\n")
    at, other = random.randrange(len(lines)), random.choice([*lines[:50], *donors])
    match random.randrange(16):
        case 0:
            del lines[at]
        case 1:
            lines[at:at] = [lines[at]] * random.choice([1, 1, 1, 2, 30])
        case 2 | 3:
            lines.insert(at, other)
        case 4:
            lines.insert(random.randrange(len(lines)), lines.pop(at))
        case 5 if random.random() < 0.3:
            return text[: random.randrange(len(text) + 1)]
        case _:
            lines[at] = damaged_line(random, lines[at], other)
    return "\n".join(lines)


def damaged_line(random, line, donor):
    tokens = _TOKEN.findall(line) or [""]
    at = random.randrange(len(tokens))
    numbers = [index for index, token in enumerate(tokens) if _NUMBER.fullmatch(token)] or [at]
    names = [index for index, token in enumerate(tokens) if token.isidentifier()] or [at]
    match random.randrange(14):
        case 0 | 1 | 2 | 3:
            tokens[random.choice(numbers)] = random.choice(NUMBERS)
        case 4 | 5 | 6 if _NUMBER.fullmatch(tokens[at := random.choice(numbers)]):
            tokens[at] = (
                f"{float(tokens[at]) * random.choice([-1, 1e-3, 0.1, 0.5, 0.9, 1.1, 2, 10, 1e3]):.9g}"
            )
        case 7 | 8:
            tokens[random.choice(names)] = random.choice(words_of(donor) or ["x"])
        case 9:
            tokens[at] = tokens[at].swapcase()
        case 10:
            del tokens[at : at + random.choice([1, 2, 9])]
        case 11 if len(line) < 1000:
            tokens[at] = "".join(tokens[at : at + random.choice([1, 2])])[:8] * random.choice(
                [2, 200, 20_000]
            )
        case 12:
            tokens.insert(at, random.choice(MARKS) * random.choice([1, 1, 1, 2, 3000]))
        case _:
            tokens.append(f" {random.choice(_TOKEN.findall(donor) or ['x'])}")
    return "".join(tokens)


def encoded(random, text):
    data = text.encode(random.choice(ENCODINGS) if random.random() < 0.05 else "utf-8", "replace")
    return damaged_bytes(random, data, range(len(data) + 1)) if random.random() < 0.02 else data


def damaged_bytes(random, data, fields):
    """`fields` are the offsets at which a header keeps its numbers."""
    at, kind = random.choice(fields), random.choice("BHHIifd")
    match random.randrange(12):
        case 0:
            return data[: random.choice([at, random.randrange(len(data) + 1)])]
        case 1:
            return data + data[-random.choice([1, 32, 260, 1024]) :]
        case 2 | 3:
            at, patch = random.randrange(len(data) + 1), random.randbytes(random.choice([1, 2, 8]))
        case _ if kind in "fd":
            value = random.choice([0, -1, 1, 4, 16, 500, 1e-44, 1e-20, 1e20, 3e38, math.inf, math.nan])
            patch = struct.pack(random.choice("<>") + kind, value)
        case _:
            size = struct.calcsize(kind)
            value = random.choice([*range(5), 8, 16, 32, 50, 1023, 1024, -1, 1 << 8 * size - 1]) % 256**size
            patch = value.to_bytes(size, random.choice(["little", "big"]))
    return data[:at] + patch + data[at + len(patch) :]


def entries(data):
    """Every (holder, key) within plain data."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield data, key
        yield from entries(data[key])


def damage_data(random, data, donor):
    """Change one entry in place, perhaps for one of `donor`, which is given up."""
    (holder, key), (source, name) = (
        random.choice(list(entries(each)) or [([0], 0)]) for each in (data, donor)
    )
    namesakes = [other[name] for other, name in entries(donor) if name == key]
    match random.randrange(10):
        case 0:
            del holder[key]
        case 1:
            holder[key] = source[name]
        case 2 | 3 if namesakes:
            holder[key] = random.choice(namesakes)
        case 4 if isinstance(holder, dict):
            holder[str(name)] = source[name]
        case 5 | 6 | 7 if isinstance(holder[key], str | int | float):
            value = damaged_line(random, str(holder[key]), str(source[name]))
            holder[key] = float(value) if _NUMBER.fullmatch(value) else value
        case _:
            value = random.choice(VALUES)
            holder[key] = value.copy() if isinstance(value, list | dict) else value


def damage_hdf5(random, path):
    """The file stays valid HDF5, so that it tries our reader and not the library."""
    with h5py.File(path, "r+") as file:
        names = ["/"]
        file.visit(names.append)
        name = random.choice([*names, "/"])
        if (attrs := file[name].attrs) and (name == "/" or random.random() < 0.3):
            key = random.choice(sorted(attrs))
            del attrs[key]
            if (
                value := random.choice([None, "x", 0, -1, 1e300, math.nan, 2**62, [1, 2], [0, 0, 0]])
            ) is not None:
                attrs[key] = value
        elif name != "/":
            old = file.pop(name)
            shape, dtype = list(getattr(old, "shape", None) or [3]), getattr(old, "dtype", "f4")
            match random.randrange(5):
                case 0:
                    return
                case 1:
                    dtype = random.choice(["u1", "i8", "f8", "c8", "S4", "?"])
                case 2:
                    shape = random.choice([shape[1:], [*shape, 2], shape[::-1]])
                case 3:
                    shape[random.randrange(len(shape))] = random.choice([0, 1, 7, 10**10])
            fill = random.choice([0, 1, 100, -2]) if np.dtype(dtype).kind in "if" else None
            chunks = True if shape and all(shape) else None
            file.create_dataset(name, shape, dtype, chunks=chunks, fillvalue=fill)
