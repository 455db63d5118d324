"""Tiny instrument files, built byte by byte."""

import json
import struct

import numpy as np

COUNTS = np.random.default_rng(1).integers(3, 120, (5, 16))


def dzt(path, counts=COUNTS[:, None], bits=16, ranges=(8,), offset=1024):
    blocks = []
    for window in ranges:
        block = bytearray(1024)
        struct.pack_into("<3H2x2f8xf", block, 2, offset, counts.shape[2], bits, 24, 50, window)
        struct.pack_into("<Hf", block, 52, len(ranges), 6)
        block[98:104] = b"400MHz"
        blocks.append(block)
    header = b"".join(blocks).ljust(offset * 1024 if offset < 1024 else 0, b"\0")
    path.write_bytes(header + counts.astype({8: "u1", 16: "<u2", 32: "<i4"}[bits]).tobytes())
    return path


def mala(path, header=".rad"):
    path.write_bytes(COUNTS.astype("<i4" if path.suffix == ".rd7" else "<i2").tobytes())
    path.with_suffix(header).write_bytes(
        b"SAMPLES:16\r\nFREQUENCY:2000\r\nDISTANCE FLAG:1\r\nDISTANCE INTERVAL: 0.02\r\nLAST TRACE:5\r\n"
        b"OPERATOR:M\xe5ns\r\n"
    )
    return path


def iprb(path, bits=32):
    path.write_bytes(COUNTS.astype(f"<i{bits // 8}").tobytes())
    path.with_suffix(".iprh").write_text(
        f"DATA VERSION: {bits}\nSAMPLES: 16\nFREQUENCY: 2000\nDISTANCE INTERVAL: 0.02\nLAST TRACE: 5\n"
    )
    return path


def dt1(path, positions=(0, 0.02, 0.04, 0.06, 0.08), units="m", dtype="<i2"):
    width = np.dtype(dtype).itemsize
    path.write_bytes(
        b"".join(
            struct.pack("<6f104x", 1, x, 16, 0, 0, width) + row.astype(dtype).tobytes()
            for x, row in zip(positions, COUNTS, strict=True)
        )
    )
    lines = ["1234", "NUMBER OF TRACES   = 5", "NUMBER OF PTS/TRC  = 16", "TOTAL TIME WINDOW  = 8.0"]
    lines += ["STEP SIZE USED = 0.02", f"POSITION UNITS = {units}"]
    path.with_suffix(".HD").write_bytes("\r\r\n".join(lines).encode())
    return path


def ids(path):
    counts = np.pad(COUNTS, [(0, 0), (0, 112)])
    numbers = "".join(f"{value:16.6E}" for value in (2e8, 1e8, 64e-9, 64e-9, 1, 1, 0.02))
    records = [b"V\3\0\0" + struct.pack("<H", 260), struct.pack("<4s4xi36x", b"H", 5) + numbers.encode()]
    records += [b"R\0\0\0" + row.astype("<i2").tobytes() for row in counts]
    path.write_bytes(b"".join(record.ljust(260, b"\0") for record in records))
    return path


def segy(path):
    """As another program writes it."""
    header = bytearray(3600)
    struct.pack_into(">H2xH2xH", header, 3216, 500, 16, 3)
    traces = [
        struct.pack(">70xhi38x2H122x", -100, 2 * index, 16, 500) + row.astype(">i2").tobytes()
        for index, row in enumerate(COUNTS)
    ]
    path.write_bytes(header + b"".join(traces))
    return path


def panel(path):
    path.with_suffix(".tlf").write_text("#First Last First Last Fixed\n0 2 0.0 0.5 1.0\n3 4 0.5 0.0 1.5\n")
    return mala(path)


def fresnel(path):
    rows = [f"1 {receiver} 4 0.5 -0.25 1.5e-2 0.75" for receiver in range(13, 62)]
    path.write_text("\n".join(["# A TM target", *rows]))
    return path


def infineon(path):
    shape = {"rx_antennas": [1, 3], "start_frequency_Hz": 60e9, "end_frequency_Hz": 62e9, "if_gain_dB": 30}
    shape |= {"num_samples_per_chirp": 16, "num_chirps_per_frame": 4, "sample_rate_Hz": 2e6}
    shape |= {"chirp_repetition_time_s": 5e-4, "frame_repetition_time_s": 0.1}
    config = {"device_config": {"fmcw_single_shape": shape}}
    path.with_name("config.json").write_text(json.dumps(config, indent=1))
    np.save(path, np.resize(COUNTS, (3, 2, 4, 16)).astype("u2"))
    return path


BUILDERS = {"a.DZT": dzt, "a.rd3": mala, "a.rd7": mala, "a.iprb": iprb, "a.DT1": dt1, "a.dt": ids}
HEADERS = {"a.rd3": "a.rad", "a.rd7": "a.rad", "a.iprb": "a.iprh", "a.DT1": "a.HD"}
