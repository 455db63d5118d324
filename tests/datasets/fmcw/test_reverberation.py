"""A room's diffuse tail: simulated, and fitted to a recording."""

import numpy as np
import pytest
from plain_beats import fmcw

from echolith import datasets, scenes, sim

ROOM = {"size": [4, 5, 2.7]}
WALKER = [{"activity": "walking", "path": [[2, 1.2], [2.3, 3]]}]
RADAR = {"hardware": {"low_pass": {"cutoff": "570 kHz"}}}


def recording(tail, people=WALKER):
    return sim.simulate(fmcw(RADAR, 32, room=ROOM | {"reverberation": tail}, people=people))


def test_the_tail_has_the_stated_power_and_starts_behind_its_source():
    tail = {"level": -10, "time": "12 ns"}
    target = [{"range": 1.5, "speed": 0.5, "rcs": 1}]
    radar = {"hardware": {"thermal_noise": False, "bits": None, "high_pass": None, "phase_noise": None}}
    gains = []
    for width in np.linspace(4, 5, 12):  # Each room has mirror images of its own.
        room = {"size": [width, 5, 2.7], "multipath": False}
        plain, echoing = (
            sim.simulate(fmcw(radar, 1, room=each, reflectors=target))
            for each in (room, room | {"reverberation": tail})
        )
        added = echoing.assign(signal=echoing.signal - plain.signal)
        direct, diffuse = (
            (abs(datasets.range_doppler(each, mti=mti, per_receiver=True).macro) ** 2).sum(
                ["frame", "doppler"]
            )
            for each, mti in ((plain, True), (added, False))
        )
        assert diffuse.sel(range=slice(0, 1.1)).sum() < 1e-3 * diffuse.sum()
        gains.append(diffuse.sum() / direct.sum())
    decay = 12 * 0.2998
    assert np.mean(gains) == pytest.approx(0.1 * 1.5**2 * decay * np.exp(-1.8 / decay), rel=0.3)


def test_a_room_without_it_is_written_as_before_and_the_ideal_twin_has_none():
    plain, echoing = (fmcw(room=ROOM | more, people=WALKER) for more in ({}, {"reverberation": {}}))
    assert "reverberation" not in plain.model_dump_json()
    assert scenes.from_dict(echoing.model_dump(mode="json")) == echoing
    assert sim.simulate(plain.ideal()).signal.equals(sim.simulate(echoing.ideal()).signal)


@pytest.mark.parametrize(("level", "time"), [(-10, 8e-9), (-15, 14e-9)])
def test_calibration_recovers_a_known_tail(level, time, tmp_path):
    frames = recording({"level": level, "time": time})
    datasets.calibrate_recording(frames, tmp_path / "scene.yaml", scene="office", reverberation=True)
    fitted = scenes.load(tmp_path / "scene.yaml").room.reverberation
    assert fitted.level == pytest.approx(level, abs=3)
    assert fitted.time == pytest.approx(time, rel=0.25)
    datasets.calibrate_recording(frames, tmp_path / "recipe.yaml", recipe="people", reverberation=True)
    levels = [
        datasets.load_recipe(tmp_path / "recipe.yaml").draw(n).scene.room.reverberation.level for n in (0, 1)
    ]
    assert levels[0] != levels[1]
    assert levels == pytest.approx([fitted.level] * 2, abs=4)


@pytest.mark.parametrize(("scene", "message"), [("office", "one person who walks"), (None, "is a room's")])
def test_it_needs_someone_who_moves_and_a_room_to_write(scene, message, tmp_path):
    with pytest.raises(scenes.EcholithError, match=message):
        datasets.calibrate_recording(recording({}, []), tmp_path / "out.yaml", scene, reverberation=True)
    assert not list(tmp_path.iterdir())
