"""Twins, the pull to perfect subsets, the control arms, and a user's labels."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from small_recipes import SITE, TRACES, echolith, generated

torch = pytest.importorskip("torch")

from echolith import datasets, guidance  # noqa: E402
from echolith.guidance.networks import Batch  # noqa: E402
from echolith.guidance.tuning import controls  # noqa: E402
from echolith.guidance.tuning.labels import read_labelled  # noqa: E402
from echolith.guidance.tuning.library import Library, best_matches  # noqa: E402
from echolith.guidance.tuning.methods import METHODS  # noqa: E402
from echolith.guidance.tuning.tuner import Tuner  # noqa: E402
from echolith.guidance.tuning.twins import ImageTwins  # noqa: E402
from echolith.scenes.errors import EcholithError  # noqa: E402


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return generated(SITE, tmp_path_factory.mktemp("finetuning") / "site.zarr")


@pytest.fixture(scope="module")
def library(site):
    return generated(TRACES, site.with_name("library.zarr"))


@pytest.fixture(scope="module")
def run(site):
    return guidance.train(site, site.with_name("run"), labelled=6, epochs=30)


@pytest.fixture(scope="module")
def tuner(run, site, library):
    examples = run.record.batch(datasets.open_corpus(site), np.arange(60))
    return Tuner(run.network, examples, None, Library.read(datasets.open_corpus(library), run.record), 40, 0)


@pytest.fixture(scope="module")
def survey(site):
    corpus, path = datasets.open_corpus(site), site.with_name("line.nc")
    signal = (("trace", "receiver", "time"), corpus.field.values[:, None])
    datasets.write(xr.Dataset({"signal": signal}, {"time": corpus.time}), path)
    return path


def test_calibrated_twins_have_the_site_s_pulse_and_intervals(tuner, site):
    """The site's own scenes, under the library's instrument, show what their twins should be."""
    plain = datasets.make_examples(datasets.Recipe(TRACES | {"seed": SITE["seed"]}), 0, 60)
    library = Library.read(plain, guidance.load_run(site.with_name("run")).record)
    twins, true = replace(tuner, library=library).twins.draw(torch.arange(60)), tuner.site

    def error(batch):
        return (batch.signals - true.signals).norm() / true.signals.norm()

    assert error(twins) < 0.25 < 0.8 < error(library.field)
    assert (twins.places - true.places).abs().mean() < (library.field.places - true.places).abs().mean() / 3


def test_image_twins_take_the_site_s_levels():
    images = torch.randn(2, 40, 2, 8, 8, generator=torch.Generator().manual_seed(0))
    slope, labels, places = torch.arange(8.0) / 4, torch.zeros(40), torch.zeros(40, 0)
    library = Library(Batch(images[0], labels, places), images[0], images[0])
    twins = (
        ImageTwins(library, Batch(3 * images[1] + 10 + slope, labels, places)).draw(torch.arange(40)).signals
    )
    torch.testing.assert_close(twins.mean((0, 1, 2)), 10 + slope, atol=0.4, rtol=0)
    assert twins.std() == pytest.approx(3.05, abs=0.2)


def test_a_partner_is_of_the_same_class_and_may_be_shifted_but_not_flipped():
    pulse = torch.tensor([0, 0, 0, 1.0, -2, 1, 0, 0])
    entries = torch.stack([pulse, -pulse, pulse.roll(2)])
    library = Batch(entries, torch.tensor([1, 0, 0]), torch.zeros(3, 0))
    match, correlation = best_matches(
        Batch(pulse[None], torch.tensor([0]), torch.zeros(1, 0)), library, range(3)
    )
    assert (match.item(), correlation.item()) == (2, pytest.approx(1))


def test_the_pull_closes_the_gap_and_leaves_the_start_alone(tuner):
    before, pull = tuner.start.head.weight.clone(), tuner.pull(METHODS["guided"])
    guided, plain = (
        pull.gap(tuner.tuned(METHODS[name]).infer(tuner.site.signals).representation, torch.arange(60))
        for name in ("guided", "twins")
    )
    assert guided < plain / 2
    assert torch.equal(before, tuner.start.head.weight)
    random = tuner.pull(METHODS["guided-random"]).elements
    assert len(random) == len(pull.elements) < len(tuner.pull(METHODS["guided-all"]).elements)
    assert set(random.tolist()) != set(pull.elements.tolist())
    assert not torch.equal(tuner.pull(METHODS["guided-shuffled"]).targets, pull.targets)
    assert len(tuner.pull(METHODS["prototype"]).targets.unique(dim=0)) == 2


def test_guided_simulates_its_twins_and_improves_on_few_labels(run, site, tmp_path):
    options = {"recipe": datasets.Recipe(TRACES), "twins": 64, "steps": 100, "workers": 1}
    tuned = guidance.finetune(run, site, tmp_path / "tuned", **options)
    assert tuned.record.labelled == run.record.labelled
    assert tuned.metrics["before"]["test"] == run.metrics["test"]
    assert tuned.metrics["test"]["ciou"] > run.metrics["test"]["ciou"] + 0.1
    assert not list(tuned.path.rglob("*.zarr"))


def test_controls_report_every_arm_with_paired_differences(run, site, library, tmp_path):
    options = ["--library", library, "--steps", 2, "--controls", "--repeats", 2, "--device", "cpu"]
    result = echolith("finetune", run.path, site, "-o", tmp_path / "tuned", *options)
    assert "the pull to perfect subsets" in result.output
    metrics = guidance.load_run(tmp_path / "tuned").metrics
    assert list(metrics["controls"]["scores"]) == list(controls.ARMS)
    assert metrics["controls"]["scores"]["guided"]["ciou"][0] == metrics["test"]["ciou"]
    # Differences 1, 2, 3 have a standard error of 3 ** -0.5, and t(0.975, 2) = 4.3027.
    assert controls.paired_difference([2, 4, 6], [1, 2, 3]) == pytest.approx((2, 4.3027 / 3**0.5), rel=1e-4)


def test_sources_that_would_mislead_are_refused(run, site, survey, tmp_path):
    for data, options, message in [
        (site, ["--library", site], "own test examples"),
        (site, ["--recipe", "pavement"], "the twins' classes"),
        (site, ["--method", "guide"], "Did you mean 'guided'"),
        (survey, [], "--labels"),
    ]:
        result = echolith("finetune", run.path, data, "-o", tmp_path / "tuned", *options)
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert not list(tmp_path.iterdir())


def test_a_simulated_run_is_tuned_on_an_instrument_file_and_a_spreadsheet(site, library, survey, tmp_path):
    corpus, labels = datasets.open_corpus(site), tmp_path / "labels.csv"
    rows = [
        f"{number};{label.upper()};{start:.3f};{stop:.3f};{'train' if number < 10 else 'test'}".replace(
            ".", ","
        )
        for number, (label, (start, stop)) in enumerate(
            zip(corpus.label.values, corpus.interval.values * 1e9, strict=True)
        )
    ]
    labels.write_text("\r\n".join(["Trace; Label;start_ns;stop_ns;split", *rows, ";;;;"]), "utf-8-sig")
    simulated = guidance.train(library, tmp_path / "run", epochs=20)
    tuned = guidance.finetune(
        simulated, survey, tmp_path / "tuned", labels=labels, library=library, steps=100
    )
    assert tuned.metrics["labelled"] == 10
    assert tuned.metrics["test"]["accuracy"] > 0.9
    assert tuned.metrics["test"]["ciou"] > tuned.metrics["before"]["test"]["ciou"] + 0.1
    found = guidance.predict(tuned, survey).rows
    assert np.median(np.abs(found["start_ns"] - corpus.interval.values[:, 0] * 1e9)) < 0.2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,intact", "line 1: it must name the columns"),
        ("trace,label\n0,intact\n80,intact", "line 3: there is no trace '80'"),
        ("trace,label\n0,intact\n0,intact", "line 3: trace 0 is labelled twice"),
        ("trace,label\n0,intakt", "line 2: 'intakt' is unknown. Did you mean 'intact'"),
        ("trace,label,start_ns,stop_ns\n0,intact,5,nan", "line 2: start_ns and stop_ns"),
        ("trace,label,start_ns,stop_ns\n0,intact,200,260", "line 2: the interval is outside"),
        ("trace;label\n007;intact\n7,0;intact", "line 3: trace 7 is labelled twice"),
        ("trace;label\n1.000;intact", "line 2: there is no trace '1.000'"),
        ('trace,label,start_ns,stop_ns\n0,intact,"1,250",2', "line 2: .* decimal point"),
        ("trace,label\n", "fewer than two"),
    ],
)
def test_faulty_labels_are_named_by_line(run, survey, tmp_path, text, message):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(EcholithError, match=message):
        read_labelled(survey, tmp_path / "labels.csv", run.record)
