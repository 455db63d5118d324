"""The warning for FMCW frames that are unlike the training frames."""

import warnings

import pytest
from small_recipes import generated

pytest.importorskip("torch")

from echolith import datasets, guidance, scenes, sim


def test_predict_warns_of_strange_frames_only(tmp_path):
    people = datasets.load_recipe("people").data
    radar = people["radar"] | {"chirps": 8, "samples": 32, "bandwidth": "250 MHz", "receivers": [[0, 0, 0]]}
    classes = {name: people["classes"][name] for name in "01"}
    small = {"count": 480, "record": {"frames": 11}, "labels": {}, "split": {"train": 3, "validation": 1}}
    recipe = people | small | {"radar": radar, "classes": classes}
    run = guidance.train(generated(recipe, tmp_path / "people.zarr"), tmp_path / "run", epochs=1)

    def doubted(scene):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            guidance.predict(run.path, sim.simulate(scene))
        return any("calibrate --reverberation" in str(each.message) for each in caught)

    unseen = [datasets.Recipe(recipe).draw(1000 + n).scene for n in range(10)]
    assert sum(map(doubted, unseen)) <= 1
    noisy = unseen[0].radar.replace(hardware=unseen[0].radar.hardware.replace(noise_counts=8))
    assert doubted(unseen[0].replace(radar=noisy))

    (run.path / "familiar.safetensors").write_bytes((run.path / "weights.safetensors").read_bytes())
    with pytest.raises(scenes.EcholithError, match="damaged"):
        doubted(unseen[0])
