"""A corpus's B-scans as images, with their boxes in the COCO and YOLO formats."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from PIL import Image

from ..scenes.disk import FilePath, blaming_the_disk, check_swappable
from ..scenes.documents import write_yaml
from ..scenes.errors import EcholithError
from ..scenes.progress import progress_bar
from ..scenes.replacing import duplicate, install, scratch_in
from ..sim.signals import stamp
from .corpus.reading import open_corpus
from .processing.filters import gain, remove_background
from .signal_plots import CLIP_PERCENTILE

FORMAT, FORMAT_VERSION = "echolith-boxes", 1
MAX_SIDE = 8192
SLIVER = 2.5  # traces: a box that reaches no further into the line is the tail of an object beyond it
# Ultralytics' keys for the splits.
YOLO_SPLITS = {"train": "train", "validation": "val", "test": "test"}
OWN_FILE = re.compile(r"images/[^/]+/\d{6,}\.png|labels/[^/]+/\d{6,}\.txt")
STAMP_BYTES = 1024  # of a COCO file, which starts with its `info`


class Box(NamedTuple):
    """Its corner and size are shares of the image's width and height."""

    name: str
    left: float
    top: float
    width: float
    height: float
    visibility: float


class Exported(NamedTuple):
    """`hidden` counts the objects that were too faint for a box, or beyond the line."""

    images: int
    boxes: int
    hidden: int


def export_boxes(
    corpus: FilePath,
    out: FilePath,
    *,
    size: tuple[int, int] = (256, 256),
    min_visibility: float = 0.0,
    raw: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Exported:
    """Write each `field` B-scan as a PNG of `size` (width, height) to the folder `out`.

    An object gets a box if its visibility is `min_visibility` dB or more. Unless `raw`, the mean trace is
    removed and the rest is multiplied by time.
    """
    _check_folder(Path(out), overwrite)
    dataset = _checked(corpus, size, min_visibility)
    every_name = dataset["target_name"].values
    names = sorted({str(name) for name in every_name.flat} - {""})
    splits = [str(split) for split in dataset["split"].values]
    documents = {split: _coco_document(names) for split in sorted(set(splits))}
    with blaming_the_disk(out), scratch_in(Path(out).resolve().parent) as scratch:
        folder = scratch / "export"
        for split in documents:
            for kind in ("images", "labels"):
                (folder / kind / split).mkdir(parents=True)
        for index, split in enumerate(progress_bar(progress, splits, unit="image")):
            example = dataset.isel(example=index, receiver=0, missing_dims="ignore")
            boxes = [box for box in _boxes(example) if box.visibility >= min_visibility]
            stem = f"{split}/{index:06d}"
            image = Image.fromarray(_grey(example, raw)).resize(size, Image.Resampling.BICUBIC)
            image.save(folder / f"images/{stem}.png")
            (folder / f"labels/{stem}.txt").write_text("".join(_yolo_line(box, names) for box in boxes))
            _add_to_coco(documents[split], index, str(example["label"].item()), boxes, names, size)
        (folder / "annotations").mkdir()
        for split, document in documents.items():
            (folder / f"annotations/{split}.json").write_text(json.dumps(document))
        places = {key: f"images/{split}" for split, key in YOLO_SPLITS.items() if split in documents}
        write_yaml(places | {"names": dict(enumerate(names))}, folder / "data.yaml")
        _check_folder(Path(out), overwrite)
        _keep_additions(Path(out), folder)
        install(folder, Path(out).resolve(), own=())
    boxed = sum(len(document["annotations"]) for document in documents.values())
    return Exported(len(splits), boxed, int((every_name != "").sum()) - boxed)


def _check_folder(out: Path, overwrite: bool) -> None:
    if (out / "data.yaml").is_file() and any(map(_is_own_coco, out.glob("annotations/*.json"))):
        if not overwrite:
            raise EcholithError(f"{out} already exists. Choose another name, or replace it with --overwrite.")
    elif out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise EcholithError(f"{out} already exists, and is not an export. Choose another name.")
    check_swappable(out)


def _is_own_coco(path: Path) -> bool:
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(STAMP_BYTES)


def _keep_additions(out: Path, draft: Path) -> None:
    """Users put their own images and labels among the exported ones."""
    for kind in ("images", "labels", "annotations"):
        for file in (out / kind).rglob("*"):
            name = file.relative_to(out)
            if (file.is_dir() and not file.is_symlink()) or (draft / name).exists():
                continue
            if not (OWN_FILE.fullmatch(name.as_posix()) or (file.suffix == ".json" and _is_own_coco(file))):
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                duplicate(file, draft / name)


def _checked(corpus: FilePath, size: tuple[int, int], min_visibility: float) -> xr.Dataset:
    if not all(1 <= side <= MAX_SIDE for side in size):
        raise EcholithError(f"the size is {size[0]} by {size[1]}. Give sides of 1 to {MAX_SIDE} pixels.")
    if np.isnan(min_visibility):
        raise EcholithError("the least visibility is not a number. Give it in dB, such as 0.")
    dataset = open_corpus(corpus)
    if "trace" not in dataset.dims:
        raise EcholithError(
            f"{corpus} holds no B-scans. Generate a recipe with a line survey, such as concrete."
        )
    if "box" not in dataset:
        raise EcholithError(f"{corpus} has no boxes. Generate it again with labels: {{echoes: true}}.")
    return dataset


def _boxes(example: xr.Dataset) -> Iterator[Box]:
    traces = example.sizes["trace"]
    shares = example["box"].values / np.array([[traces], [example.sizes["time"]]])
    for name, visibility, edges in zip(
        example["target_name"].values, example["visibility"].values.tolist(), shares.tolist(), strict=True
    ):
        (left, right), (top, bottom) = edges
        if SLIVER / traces < right and left < 1 - SLIVER / traces:
            yield Box(str(name), left, top, right - left, bottom - top, visibility)


def _grey(example: xr.Dataset, raw: bool) -> NDArray[np.uint8]:
    """Time runs down, and zero is mid-grey."""
    # Each image has its own scale, so any sample interval gives the same picture.
    time = 1e-9 * np.arange(example.sizes["time"])
    scan = xr.Dataset({"signal": (("trace", "time"), example["field"].values)}, {"time": time})
    values = (scan if raw else gain(remove_background(scan)))["signal"].transpose("time", "trace").values
    limit = np.percentile(np.abs(values), CLIP_PERCENTILE) or 1.0
    return np.asarray(np.round(127.5 * (1 + np.clip(values / limit, -1, 1))), np.uint8)


def _yolo_line(box: Box, names: list[str]) -> str:
    numbers = (box.left + box.width / 2, box.top + box.height / 2, box.width, box.height)
    return f"{names.index(box.name)} {' '.join(f'{number:.6f}' for number in numbers)}\n"


def _coco_document(names: list[str]) -> dict[str, Any]:
    return {
        "info": stamp("gpr") | {"format": FORMAT, "format_version": FORMAT_VERSION},
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
        "images": [],
        "annotations": [],
    }


def _add_to_coco(
    document: dict[str, Any],
    index: int,
    label: str,
    boxes: list[Box],
    names: list[str],
    size: tuple[int, int],
) -> None:
    width, height = size
    document["images"].append(
        {"id": index, "file_name": f"{index:06d}.png", "width": width, "height": height, "label": label}
    )
    for box in boxes:
        pixels = [box.left * width, box.top * height, box.width * width, box.height * height]
        document["annotations"].append(
            {
                "id": len(document["annotations"]) + 1,
                "image_id": index,
                "category_id": names.index(box.name) + 1,
                "bbox": pixels,
                "area": pixels[2] * pixels[3],
                "iscrowd": 0,
                "visibility": round(box.visibility, 2),
            }
        )
