"""A B-scan network learns from the picks on a measured line, and says when its classes are poor."""

import pytest
from small_recipes import BAR, SCANS, generated

torch = pytest.importorskip("torch")

from echolith import datasets, guidance, scenes, sim  # noqa: E402
from echolith.guidance.doubts import doubts  # noqa: E402
from echolith.guidance.networks import Batch  # noqa: E402
from echolith.guidance.tuning.picks import read_picks  # noqa: E402

HEADER = "object,distance_m,time_ns,split\n"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    corpus = generated(SCANS, tmp_path_factory.mktemp("picks") / "scans.zarr")
    return guidance.train(corpus, corpus.with_name("run"), epochs=1)


@pytest.fixture(scope="module")
def line(run):
    """With bars at 0.6 and 3.3 m, in traces half as far apart as the network's."""
    scene = scenes.Scene(
        **{key: SCANS[key] for key in ("ground", "antenna", "record", "grid")},
        survey={"kind": "line", "step": 0.03, "traces": 130},
        targets=[BAR | {"x": x, "cover": 0.2} for x in (0.6, 3.3)],
    )
    datasets.write(sim.simulate(scene, threads=1), path := run.path.with_name("line.nc"))
    return path


def picks(run, line, text):
    (table := line.with_name("picks.csv")).write_text(text)
    return read_picks(line, table, run.record)


def test_picks_land_on_their_echoes_and_splits_share_no_trace(run, line):
    rows = "rebar,3.3,6.6,test\nnone,0,,\nRebar,0.6,6.6,\nnone,2.2,,train\nnone,2.6,,test\nnone,3.8,,test\n"
    splits = picks(run, line, HEADER + rows)
    for batch in splits.values():
        for scan, label, places in zip(*batch, strict=True):
            inside = places[(places[:, 1] >= 3) & (places[:, 1] <= 12)]
            assert run.classes[label] == ("bar" if places[:, 0].isfinite().any() else "plain")
            for _, trace, sample in inside[:, :3]:
                echo = (scan - scan.median(0).values).abs()
                assert echo.sum(1).argmax() == pytest.approx(trace, abs=1.5)
                assert echo[trace.round().int()].argmax() == pytest.approx(sample, abs=4)
    assert set(splits["train"].labels.tolist()) == {0, 1}
    trained, tested = (splits[name].signals.flatten(0, 1) for name in ("train", "test"))
    assert not (trained[:, None] == tested).all(2).any()


def test_a_table_from_predict_keeps_its_boxes_and_one_without_still_trains(run, line):
    header = "object,score,trace,time_ns,from_m,to_m,start_ns,stop_ns\n"
    batch = picks(run, line, f"{header}rebar,0.9,20,6.6,0.36,0.84,5,8\nrebar,,110,6.6,,,,\n")["train"]
    boxed = batch.places[0, 0]
    assert boxed[5] - boxed[3] == pytest.approx(8, rel=0.1) and boxed[4] < boxed[2] < boxed[6]
    assert batch.places[-1, 0, :3].isfinite().all() and batch.places[-1, 0, 3:].isnan().all()
    table = line.with_name("picks.csv")
    tuned = guidance.finetune(run, line, line.with_name("tuned"), labels=table, method="task-only", steps=3)
    with pytest.warns(scenes.EcholithWarning, match="No example was held out"):
        guidance.predict(tuned, line)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("rebarr,1,6,", "line 2: 'rebarr' is unknown"),
        ("rebar,60,6,", "line 2: give a distance_m from 0 to 3.87"),
        ("rebar,,6,", "line 2: give a distance_m"),
        ("rebar,1,6e-9,\nrebar,3,600,", "line 3: give a time_ns"),
        ("rebar,1 m,6,", "distance_m is '1 m'"),
        ("rebar,1,6,", "shorter than the network's"),
        ("rebar,1,6,test\nrebar,3,6,test", "no row is for training"),
        ("", "no row is for training"),
    ],
)
def test_faulty_picks_are_named(run, line, rows, message):
    with pytest.raises(scenes.EcholithError, match=message):
        picks(run, line, HEADER + rows)


@pytest.mark.parametrize(("accuracy", "doubted"), [(0.8, True), (0.9, False)])
def test_classes_are_doubted_unless_they_clearly_beat_the_commonest(accuracy, doubted):
    batch = Batch(torch.empty(20), torch.tensor([0] * 15 + [1] * 5), torch.empty(20))
    assert bool(doubts({"test": {"accuracy": accuracy}}, {"test": batch})) == doubted
