"""Fine-tune a run on a site: a corpus, or measured signals with labels."""

import hashlib
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import xarray as xr
from pydantic import Field
from torch import Tensor

from ...datasets.corpus.build import generate
from ...datasets.corpus.folder import is_corpus
from ...datasets.corpus.reading import class_names, open_corpus
from ...datasets.examples import make_examples
from ...datasets.recipes import Recipe, load_recipe
from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ...scenes.model import Model
from ..fitting import choose_device
from ..inputs import Inputs
from ..networks import Batch, Network
from ..runs import Record, Run, load_run
from ..training import Seed, choose_labelled, finish_run, fit_run, held_out_batches
from ..truth import examples_in, score
from ..workspace import SCRATCH, check_output, workspace
from .controls import compare_arms
from .labels import read_labelled
from .library import Library
from .methods import choose_method
from .picks import read_picks
from .pull import Pull
from .tuner import Tuner

TWINS = {"trace": 6000, "frames": 6400, "scan": 60, "volume": 10}
LIBRARY_SEED = 1 << 40  # far from the seeds that people give their corpora
COLLAPSE = 0.2


class _Options(Model):
    labelled: Annotated[int, Field(ge=2)] | None
    steps: Annotated[int, Field(ge=1, le=10**7)] | None
    twins: Annotated[int, Field(ge=2, le=10**6)] | None
    repeats: Annotated[int, Field(ge=2, le=100)]
    seed: Seed


class _Site(NamedTuple):
    record: Record
    training: Batch
    ideal: Tensor | None
    held_out: dict[str, Batch]


def finetune(
    run: FilePath | Run,
    data: FilePath,
    out: FilePath,
    *,
    method: str = "guided",
    labels: FilePath | None = None,
    labelled: int | None = None,
    recipe: FilePath | Recipe | None = None,
    twins: int | None = None,
    library: FilePath | None = None,
    steps: int | None = None,
    controls: bool = False,
    repeats: int = 5,
    seed: int | None = None,
    workers: int | None = None,
    device: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Fine-tune `run` on a corpus, or on an instrument file with a CSV file of `labels`.

    Twins come from `library`, a corpus, or else `twins` examples are simulated from `recipe`, by default the
    one that `run` was trained on. The same call resumes a stopped job.
    """
    run, chosen, where = load_run(run), choose_method(method), choose_device(device)
    seed = run.record.seed if seed is None else seed
    _Options(labelled=labelled, steps=steps, twins=twins, repeats=repeats, seed=seed)
    check_output(out, overwrite)
    if library is not None and (recipe is not None or twins is not None):
        raise EcholithError("--library is already simulated. Leave out --recipe and --twins.")
    site = _measured_site(run, data, labels, labelled) if labels else _corpus_site(run, data, labelled, seed)
    tested = next((split for split in ("test", "validation") if split in site.held_out), "")
    if controls and not tested:
        raise EcholithError("--controls needs examples in the split `test` or `validation`. Set some aside.")
    source = None
    if controls or chosen.twins or (chosen.uses_partners and site.ideal is None):
        source = open_corpus(library) if library else _twin_recipe(run.record, recipe, twins)
        _check_source(source, site)

    start = deepcopy(run.network).to(where)
    training = {
        "method": method,
        "steps": steps or start.steps,
        "start": _digest(*run.network.state_dict().values(), *site.training),
        "library": _identity(source),
    }
    record = site.record.replace(seed=seed, training=training)
    with workspace(out, record, overwrite) as folder:
        scratch = folder / SCRATCH
        if isinstance(source, Recipe):
            source = open_corpus(generate(source, scratch / "twins.zarr", workers=workers, progress=progress))
        examples = None if source is None else Library.read(source, record)
        tuner = Tuner(start, site.training, site.ideal, examples, steps or start.steps, seed, scratch)
        network, pull = deepcopy(start), tuner.pull(chosen)
        losses = partial(tuner.losses, network, chosen, pull)
        history = fit_run(folder, network, losses, tuner.schedule, site.held_out, progress)
        metrics: dict[str, Any] = {
            "history": history,
            "before": {split: score(start, batch) for split, batch in site.held_out.items()},
            "notes": _notes(tuner, network, pull) if pull else [],
        }
        if controls:
            seeds, ledger = range(seed, seed + repeats), scratch / "controls.json"
            compared = compare_arms(
                lambda s: replace(tuner, seed=s), seeds, site.held_out[tested], ledger, progress
            )
            metrics["controls"] = compared | {"split": tested}
        finish_run(folder, record, network, site.training, site.held_out, metrics)
    return load_run(out)


def _corpus_site(run: Run, path: FilePath, labelled: int | None, seed: int) -> _Site:
    if Path(path).exists() and not is_corpus(path):
        raise EcholithError(f"{path} is not a corpus. For measured signals, give their labels with --labels.")
    corpus, record = open_corpus(path), run.record
    if labelled is not None or not run.trained_on(corpus):
        usual = max(2, min(len(run.labelled) or corpus.sizes["example"], len(examples_in(corpus, "train"))))
        examples = choose_labelled(corpus, usual if labelled is None else labelled, seed)
        inputs = Inputs.of(corpus, run.inputs.from_corpus(corpus, examples))
        record = record.replace(
            fingerprint=corpus.attrs["fingerprint"],
            labelled=examples.tolist(),
            inputs=run.inputs.replace(frequencies=inputs.frequencies, direct_wave=inputs.direct_wave),
        )
    else:
        examples = run.labelled
    ideal = run.inputs.from_corpus(corpus, examples, "ideal")
    return _Site(record, record.batch(corpus, examples), ideal, held_out_batches(record, corpus))


def _measured_site(run: Run, data: FilePath, labels: FilePath, labelled: int | None) -> _Site:
    if is_corpus(data) or labelled is not None:
        raise EcholithError(
            "--labels goes with an instrument file, and --labelled with a corpus. Give one pair."
        )
    splits = (read_picks if run.inputs.kind == "scan" else read_labelled)(data, labels, run.record)
    return _Site(run.record.replace(fingerprint="", labelled=()), splits.pop("train"), None, splits)


def _twin_recipe(record: Record, recipe: FilePath | Recipe | None, count: int | None) -> Recipe:
    if not isinstance(recipe, Recipe):
        recipe = Recipe.from_json(record.recipe) if recipe is None else load_recipe(recipe)
    return recipe.replace(count=count or TWINS[record.inputs.kind], seed=recipe.seed ^ LIBRARY_SEED)


def _check_source(source: Recipe | xr.Dataset, site: _Site) -> None:
    record = site.record
    classes = source.classes if isinstance(source, Recipe) else class_names(source)
    if set(classes) != set(record.classes):
        raise EcholithError(
            f"the twins' classes are {', '.join(classes)}, and the run's {', '.join(record.classes)}. "
            "Give a recipe or library with the run's classes."
        )
    if isinstance(source, Recipe):
        source = make_examples(source, 0, 1)
    elif source.attrs["fingerprint"] == record.fingerprint:
        raise EcholithError(
            "the library holds the site's own test examples. Generate it with another --seed."
        )
    if record.inputs.from_corpus(source, slice(1)).shape[1:] != site.training.signals.shape[1:]:
        raise EcholithError("the twins' lines are not as long as the site's. Give both the same `survey`.")


def _identity(source: Recipe | xr.Dataset | None) -> str | None:
    if isinstance(source, Recipe):
        return f"{source.count} of {source.fingerprint()}"
    return None if source is None else f"{source.sizes['example']} of {source.attrs['fingerprint']}"


def _digest(*tensors: Tensor) -> str:
    return hashlib.sha256(b"".join(tensor.numpy().tobytes() for tensor in tensors)).hexdigest()


def _notes(tuner: Tuner, network: Network, pull: Pull) -> list[str]:
    before, after = (
        float(model.infer(tuner.site.signals).representation[:, pull.elements].std(0).median())
        for model in (tuner.start, network)
    )
    notes = [
        f"{len(pull.elements)} of {network.head.in_features} elements were pulled. "
        f"{1 - float(pull.weights.mean()):.0%} of the pairs were dropped, as unlike or misread."
    ]
    if after < COLLAPSE * before:
        notes.append(
            f"The subsets collapsed: their spread fell to {after / before:.0%}. Use the method twins."
        )
    return notes
