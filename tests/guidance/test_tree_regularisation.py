"""Tree regularisation of the class head."""

import pytest
from small_recipes import TRACES, echolith, generated

torch = pytest.importorskip("torch")

from echolith import guidance  # noqa: E402
from echolith.guidance import fitting, simplifying  # noqa: E402


@pytest.mark.parametrize(("strength", "least", "most"), [(0, 0.85, 1.15), (1, 0, 0.7)])
def test_an_oblique_boundary_turns_towards_an_axis(strength, least, most, monkeypatch):
    """As in Wu et al.'s first example: a tree needs many steps for a slope, and one for an axis."""
    monkeypatch.setattr(simplifying, "AXES", 2)
    monkeypatch.setattr(simplifying, "ROUNDS", 8)
    with fitting.seeded(0):
        points, unseen = torch.randn(2, 600, 2)
        head = torch.nn.Linear(2, 2).requires_grad_(False)
        head.weight.copy_(torch.tensor([[-2, -1], [2, 1]]))
        head.bias.zero_()
        labels, true = head(points).argmax(1), head(unseen).argmax(1)

        def length():
            tree = simplifying.fit_tree(points.numpy(), head(points).argmax(1).numpy())
            return simplifying.path_length(tree, unseen.numpy())

        before = length()
        simplifying.regularise(head, points, labels, points, points.numpy(), strength)
    assert least <= length() / before <= most
    assert (head(unseen).argmax(1) == true).float().mean() > 0.8


def test_train_changes_only_the_head_and_reports_the_tree(tmp_path, monkeypatch):
    monkeypatch.setattr(simplifying, "ROUNDS", 1)
    corpus = generated(TRACES, tmp_path / "traces.zarr")
    plain = guidance.train(corpus, tmp_path / "plain", epochs=20)
    assert (
        "path length"
        in echolith("train", corpus, "-o", tmp_path / "tree", "--epochs", 20, "--tree", 1).output
    )
    run, weights = guidance.load_run(tmp_path / "tree"), plain.network.state_dict()
    changed = {name for name, value in run.network.state_dict().items() if not value.equal(weights[name])}
    assert changed == {"head.weight", "head.bias"}
    assert run.metrics["tree"]["before"]["accuracy"] == pytest.approx(plain.metrics["test"]["accuracy"])
    assert run.metrics["tree"]["after"]["accuracy"] == pytest.approx(run.metrics["test"]["accuracy"])
    untested = generated(TRACES, tmp_path / "all.zarr", count=8, split={"train": 1})
    assert "--tree needs" in echolith("train", untested, "-o", tmp_path / "new", "--tree", 1).output
