"""Training, run folders and prediction."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from small_recipes import SCANS, TRACES, echolith, generated

torch = pytest.importorskip("torch")

from echolith import datasets, guidance, scenes, sim  # noqa: E402
from echolith.guidance import fitting, training  # noqa: E402
from echolith.guidance.networks import NETWORKS, Batch, ScanNetwork  # noqa: E402
from echolith.scenes.errors import EcholithError, EcholithWarning  # noqa: E402

SAMPLE = Path(__file__).parents[1] / "samples" / "run_v1"
SHAPES = {"trace": (50,), "scan": (9, 30), "volume": (2, 5, 16), "frames": (2, 16, 12)}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return generated(TRACES, tmp_path_factory.mktemp("training") / "traces.zarr")


@pytest.fixture(scope="module")
def run(corpus):
    return guidance.train(corpus, corpus.with_name("run"), epochs=60)


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in NETWORKS for name in NETWORKS[kind]])
def test_each_network_descends_and_its_representation_feeds_its_head(kind, name):
    with fitting.seeded(0):
        network, labels = NETWORKS[kind][name](SHAPES[kind], 2, 0), torch.arange(8) % 2
        signals = torch.randn(8, *SHAPES[kind])
    places = torch.full((8, *{"trace": (2,), "scan": (1, 7)}.get(kind, (0,))), torch.nan)
    batch, seen = Batch(signals, labels, places), []
    network.adapt(signals)
    assert network.augment(batch).signals.shape == signals.shape

    def losses(_):
        yield network.task_loss(network.outputs(signals), batch)

    history = fitting.fit(network, losses, fitting.Schedule(4, 1, network.rate / 30, 0))
    assert history[-1]["loss"] < history[0]["loss"]
    network.get_submodule(guidance.Run.layer).register_forward_hook(lambda *call: seen.append(call[2]))
    torch.testing.assert_close(network(signals), network.head(seen[0]))


def test_a_run_learns_and_keeps_what_others_need(run, corpus):
    assert run.metrics["test"]["accuracy"] > 0.9
    assert run.metrics["test"]["ciou"] > 0.6
    examples = datasets.open_corpus(corpus)
    assert set(examples.split.values[run.labelled]) == {"train"}
    assert run.epochs[0] == 0
    assert run.epochs[-1] == 60
    assert not torch.equal(run.network_at(0).head.weight, run.network.head.weight)
    report = (run.path / "report.html").read_text("utf-8")
    assert "=&lt;b&gt;void" in report
    assert "<b>void" not in report


def test_an_interrupted_training_resumes_to_the_same_weights(corpus, tmp_path, monkeypatch):
    options = {"labelled": 10, "epochs": 4, "seed": 3, "device": "cpu"}
    whole, epochs, losses = guidance.train(corpus, tmp_path / "whole", **options), [], training.task_losses
    assert np.unique(datasets.open_corpus(corpus).label[whole.labelled], return_counts=True)[1].tolist() == [
        5,
        5,
    ]

    def interrupted(*arguments, **named):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return losses(*arguments, **named)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "task_losses", interrupted)
    with pytest.raises(KeyboardInterrupt):
        guidance.train(corpus, tmp_path / "cut", **options)
    assert not (tmp_path / "cut").exists()
    with pytest.raises(EcholithError, match="other settings"):
        guidance.train(corpus, tmp_path / "cut", **options | {"seed": 4})
    resumed = guidance.train(corpus, tmp_path / "cut", **options)
    assert len(epochs) == 5
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut", "whole"]


def test_mistakes_are_named(run, corpus, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    new = tmp_path / "new"
    for arguments, message in [
        (["train", corpus, "-o", run.path], "already exists"),
        (["train", corpus, "-o", tmp_path, "--overwrite"], "is not a run"),
        (["train", corpus, "-o", new, "--labelled", 500], "48 training examples"),
        (["train", corpus, "-o", new, "--epochs", 0], "epochs"),
        (["train", corpus, "-o", new, "--network", "vgg"], "Did you mean 'vgg16'"),
        (["predict", tmp_path, corpus, "-o", f"{new}.csv"], "not a finished run"),
        (["predict", run.path, corpus, "-o", f"{new}.png"], "End the name in .csv"),
        (["predict", SAMPLE, corpus, "-o", f"{new}.csv"], "signals of shape"),
    ]:
        result = echolith(*arguments)
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_sample_run_still_reads_and_a_damaged_one_is_refused(tmp_path):
    recipe = datasets.Recipe.from_json(guidance.load_run(SAMPLE).record.recipe)
    examples = datasets.make_examples(recipe, 100, 110)
    assert guidance.predict(SAMPLE, examples).rows["label"].tolist() == examples.label.values.tolist()

    copy = shutil.copytree(SAMPLE, tmp_path / "run")
    (copy / "weights.safetensors").write_bytes(b"cut")
    with pytest.raises(EcholithError, match="damaged"):
        guidance.predict(copy, examples)
    (copy / "run.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(EcholithError, match="Upgrade"):
        guidance.load_run(copy)


def test_predict_writes_a_row_for_each_example_and_a_picture(run, corpus, tmp_path):
    out = tmp_path / "found.csv"
    assert echolith("predict", run.path, corpus, "-o", out).exit_code == 0
    rows = read_rows(out)
    assert [int(row["example"]) for row in rows] == list(range(80))
    assert {row["label"] for row in rows} == {"intact", "'=<b>void"}
    starts = [float(row["start_ns"]) for row in rows]
    np.testing.assert_allclose(starts, datasets.open_corpus(corpus).interval[:, 0] * 1e9, atol=0.6)
    assert out.with_suffix(".png").exists()
    assert "already exists" in echolith("predict", run.path, corpus, "-o", out).output


def test_another_sampling_delay_gain_and_polarity_change_nothing(run, corpus):
    examples = datasets.open_corpus(corpus)
    fine = datasets.resample(examples[["field"]].load(), samples=240)
    late = np.pad(-40 * fine.field.values, [(0, 0), (48, 0)]) + 1000  # by 2 ns
    survey = xr.Dataset({"signal": (("trace", "time"), late)}, {"time": np.arange(288) * 10e-9 / 240})
    direct, measured = (guidance.predict(run, data).rows for data in (examples, survey))
    assert measured["label"].tolist() == direct["label"].tolist()
    np.testing.assert_allclose(measured["start_ns"], direct["start_ns"] + 2, atol=0.15)
    with pytest.warns(EcholithWarning, match="fills only"):
        guidance.predict(run, survey.isel(time=slice(180)))


def test_augmenting_a_scan_moves_its_labels_with_its_echoes():
    signals = torch.zeros(16, 40, 80)
    signals[:, 14, 30:33] = torch.tensor([-0.5, 1, -0.5])
    places = torch.tensor([0.0, 14, 31, 10, 25, 20, 40]).expand(16, 1, 7)
    with fitting.seeded(0):
        moved = ScanNetwork((40, 80), 2, 1).augment(Batch(signals, torch.zeros(16), places))
    peaks = torch.stack(torch.unravel_index(moved.signals.abs().flatten(1).argmax(1), (40, 80)), 1)
    assert (peaks - moved.places[:, 0, 1:3]).abs().max() < 2.5
    assert (moved.places[..., 3:5] < moved.places[..., 5:]).all()


def test_the_locator_finds_bars_on_a_longer_line_at_another_frequency(tmp_path):
    corpus = generated(SCANS, tmp_path / "scans.zarr")
    run = guidance.train(corpus, tmp_path / "run", epochs=250)
    assert run.metrics["train"]["recall"] == 1
    bars = [{"kind": "rebar", "x": x, "cover": 0.11, "diameter": 0.02} for x in (0.3, 0.9)]
    scene = scenes.Scene(
        ground=SCANS["ground"],
        grid=SCANS["grid"],
        targets=bars,
        antenna={"frequency": 8e8, "offset": 0.05, "height": 0.01},
        survey={"kind": "line", "step": 0.025, "traces": 48},
        record={"window": 8e-9, "samples": 100},
    )
    datasets.write(sim.simulate(scene), tmp_path / "line.nc")
    assert echolith("predict", run.path, tmp_path / "line.nc", "-o", tmp_path / "line.csv").exit_code == 0
    places = [float(row["distance_m"]) for row in read_rows(tmp_path / "line.objects.csv")]
    np.testing.assert_allclose(places, [0.3, 0.9], atol=0.04)
    assert len(read_rows(tmp_path / "line.csv")) == 48


def test_overlaid_examples_hold_the_people_and_echoes_of_both():
    labels = torch.arange(60) % 4
    ranges = torch.where(torch.arange(3) < labels[:, None], torch.tensor([12.0, 24, 36]), torch.inf)
    signals = torch.zeros(60, 4, 8, 64)
    for example, place in torch.nonzero(ranges.isfinite()):
        centre = int(ranges[example, place])
        signals[example, :, :, centre - 1 : centre + 2] = torch.tensor([40, 40, 2, 2])[:, None, None]
    network, examples = (
        NETWORKS["frames"]["counter"]((4, 8, 64), 4, 0),
        Batch(signals, labels, ranges[..., None]),
    )
    network.adapt(signals)
    with fitting.seeded(0):
        (batch,) = network.batches(examples, torch.arange(60)[None])
    assert batch.labels.bincount().tolist() == [15] * 4
    assert batch.places.isfinite().sum((1, 2)).equal(batch.labels)
    assert 12 < batch.places[:, 3:].isfinite().any(1).sum() < 30
    for signal, places in zip(batch.signals, batch.places[..., 0], strict=True):
        away, lit = (torch.arange(64)[:, None] - places).abs().amin(1), signal[0, 0] > 20
        assert lit[away < 1].all()
        assert not lit[away > 2].any()
        assert lit.equal(signal[2, 0].abs() > 1)
    (plain,) = network.batches(examples._replace(labels=3 - labels), torch.arange(60)[None])
    assert (
        plain.places.shape == examples.places.shape
    )  # These classes are no counts, so they cannot be added.


def test_a_corpus_holds_the_phases_of_an_echos_direction():
    scene = {"kind": "fmcw", "radar": {"preset": "bgt60tr13c", "chirps": 16}, "record": {"frames": 16}}
    reflector = {"range": 3, "speed": 1, "azimuth": "20 deg", "elevation": "-10 deg"}
    recipe = datasets.Recipe(scene | {"reflectors": [reflector], "labels": {"phases": True}})
    images = datasets.make_examples(recipe, 0, 1).ideal[0]
    peak = images.isel(images.sel(image="macro", drop=True).argmax(...))
    phases = peak.sel(image=["macro_azimuth", "macro_elevation"])
    np.testing.assert_allclose(phases, [-1.058, 0.546], atol=0.01)


@pytest.mark.filterwarnings("ignore:Many of this network")
@pytest.mark.parametrize("phases", [False, True])
def test_the_counter_takes_a_recording_as_it_takes_the_corpus(tmp_path, phases):
    people, labels = datasets.load_recipe("people"), {"every": 3, "phases": phases}
    corpus = generated(people.data, tmp_path / "people.zarr", count=8, record={"frames": 67}, labels=labels)
    run, examples = guidance.train(corpus, tmp_path / "run", epochs=2), datasets.open_corpus(corpus)
    frames = sim.simulate(scenes.from_json(examples.scene.values[2]))
    if phases:
        with pytest.raises(EcholithError, match="receivers that this recording lacks"):
            guidance.predict(run, frames.isel(receiver=[0]))
    datasets.write(frames, tmp_path / "room.nc")
    guidance.predict_file(run, tmp_path / "room.nc", tmp_path / "room.csv")
    rows = read_rows(tmp_path / "room.csv")
    assert [bool(row["label"]) for row in rows] == [False] * 63 + [True] * 4
    expected = guidance.predict(run, corpus).rows["probability"][2]
    assert float(rows[63]["probability"]) == pytest.approx(expected, rel=1e-3)
