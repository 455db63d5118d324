"""The text model, its independence of the classifier, and captions from `train` to `predict`."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import zarr
from small_recipes import TRACES, VOID, echolith, generated

torch = pytest.importorskip("torch")

from echolith import datasets, guidance, scenes  # noqa: E402
from echolith.datasets.fmcw.captions import counts_in  # noqa: E402
from echolith.datasets.labels.captions import describe  # noqa: E402
from echolith.guidance import fitting, training  # noqa: E402
from echolith.guidance.captions import learning, texts, words  # noqa: E402
from echolith.guidance.captions.decoder import LATENT, Decoder, drop_words  # noqa: E402
from echolith.guidance.captions.prior import Prior  # noqa: E402
from echolith.guidance.captions.scores import rouge_l  # noqa: E402
from echolith.guidance.networks import NETWORKS  # noqa: E402
from echolith.scenes.errors import EcholithError  # noqa: E402

SAMPLE = Path(__file__).parents[1] / "samples" / "run_v1_captions"
RECIPE = TRACES | {
    "count": 200,
    "classes": {"intact": None, "void": {"targets": [VOID | {"name": "<b>gap"}]}},
}
BARS = {"kind": "rebar_row", "x": 0, "cover": 0.14, "diameter": 0.02, "spacing": 0.2, "count": 5}
HOLE = {"kind": "void", "x": 0.4, "cover": 0.3, "diameter": 0.1}
PIPE = {"kind": "pipe", "x": 3, "cover": 1.3, "diameter": 0.1}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return generated(RECIPE, tmp_path_factory.mktemp("captions") / "traces.zarr")


def shorten(patch, epochs):
    patch.setattr(learning, "PRETRAINING_EPOCHS", 1)
    patch.setattr(learning, "EPOCHS", epochs)
    patch.setattr(texts, "DRAWS", 20)


@pytest.fixture(scope="module")
def run(corpus):
    with pytest.MonkeyPatch.context() as patch:
        shorten(patch, 6)
        return guidance.train(corpus, corpus.with_name("run"), epochs=60, captions=True)


@pytest.fixture
def brief(monkeypatch):
    shorten(monkeypatch, 2)
    monkeypatch.setattr(learning, "EPOCH_STEPS", 3)


def with_captions(corpus, path, caption_of):
    examples = datasets.open_corpus(shutil.copytree(corpus, path))
    captions = np.array([caption_of(label) for label in examples.label.values], object)
    group = zarr.open_group(path, use_consolidated=False)
    group.create_array("caption", shape=captions.shape, dtype=str, dimension_names=["example"])[:] = captions
    with pytest.warns(UserWarning, match="Consolidated|not recognized"):
        zarr.consolidate_metadata(path)
    return path


def same_weights(first, second):
    return all(map(torch.equal, first.state_dict().values(), second.state_dict().values()))


@pytest.mark.parametrize(
    ("targets", "caption"),
    [
        ([], "intact ground"),
        ([HOLE | {"role": "clutter"}], "intact ground"),
        ([BARS, HOLE], "a void under a rebar layer, about 15 cm down"),
        ([BARS, HOLE | {"x": 2}], "a void and a rebar layer, about 15 cm down"),
        ([PIPE, PIPE | {"x": 4}], "two metal pipes, about 1.25 m down"),
        ([HOLE | {"name": "old_cavity"}] * 2, "an old cavity, about 30 cm down"),
        ([HOLE | {"name": "cavity", "x": x, "cover": 0} for x in (0, 1)], "two cavities, at the surface"),
    ],
)
def test_a_scene_is_described(targets, caption):
    assert describe(scenes.load("slab").replace(targets=targets)) == caption


def test_counts_are_read_back_and_rouge_l_is_the_textbook_one():
    assert counts_in("one person walking, 13 people sitting and two people standing") == (1, 13, 2)
    assert counts_in("an empty room") == (0, 0, 0)
    assert rouge_l("Police killed the gunman", "police kill the gunman.") == 0.75
    assert rouge_l("police killed the gunman", "the gunman kill police now") == 4 / 9


def test_no_gradient_passes_from_text_to_classifier_and_the_adversaries_keep_to_their_own():
    with fitting.seeded(0):
        network = NETWORKS["frames"]["counter"]((2, 16, 12), 3, 0)
        decoder, prior = Decoder(9, network.head.in_features), Prior(network.head.in_features, 1.0)
        means = network.outputs(torch.randn(8, 2, 16, 12)).representation
    decoder.adapt(means.detach())
    decoder.reconstruction(decoder.latents(means), torch.tensor([[5, 6, words.END]] * 8)).backward()
    assert all(weight.grad is None for weight in network.parameters())
    assert all(weight.grad.any() for weight in decoder.parameters())

    def gradients(weight):
        prior.weight, prior._epoch_seed = weight, -1
        watched = network.latent.weight, prior.discriminator[0].weight
        return torch.autograd.grad(prior.penalty(means), watched, retain_graph=True)

    (encoder_0, discriminator_0), (encoder_1, discriminator_1) = gradients(0), gradients(1)
    assert (encoder_0.any(), encoder_1.any(), discriminator_0.any()) == (False, True, True)
    assert torch.equal(discriminator_0, discriminator_1)


def test_the_prior_pulls_latents_to_a_standard_normal():
    with fitting.seeded(0):
        encoder, prior = torch.nn.Linear(4, 4), Prior(4, 1.0)
        inputs = torch.randn(512, 4) * 8
        before = prior.sample(encoder(inputs)).std(0)
    fitting.fit(
        encoder,
        lambda steps: (prior.loss(prior.sample(encoder(inputs[:128]))) for _ in range(steps)),
        fitting.Schedule(1, 400, 1e-2, 0),
        rival=prior,
    )
    assert before.min() > 3
    np.testing.assert_allclose(prior.sample(encoder(inputs)).std(0).detach(), 1, atol=0.3)


def test_pretraining_restores_lost_words(monkeypatch):
    monkeypatch.setattr(learning, "PRETRAINING_EPOCHS", 4)
    lines = ["a red fox runs, fast.", "the old pipe leaks water", "two bars lie deep"]
    vocabulary = words.Vocabulary.of([], lines)
    with fitting.seeded(0):
        decoder = Decoder(len(vocabulary), LATENT)
        dropped = vocabulary.decode(drop_words(vocabulary.encode(lines[1:2] * 400), 0.3))
    assert np.mean([len(line.split()) for line in dropped]) == pytest.approx(3.5, abs=0.15)
    reader = learning.pretrain(decoder, vocabulary.encode(lines), 0)
    latents = reader(vocabulary.encode(["red runs fast", "the pipe water", "two lie deep"]))
    assert vocabulary.decode(decoder.write(latents)[0][:, 0]) == lines


def test_other_captions_and_text_leave_the_classifier_identical(corpus, tmp_path, brief):
    other = with_captions(corpus, tmp_path / "other.zarr", lambda label: f"surely {label}")
    (text := tmp_path / "text.txt").write_text("Some Prose.\r\n\r\nMore of it\r\n", "utf-8-sig")
    first, second, loose, plain = (
        guidance.train(data, tmp_path / str(number), epochs=2, **options)
        for number, (data, options) in enumerate(
            [
                (corpus, {"captions": True}),
                (other, {"captions": True, "text": text}),
                (corpus, {"captions": True, "prior_weight": 0}),
                (corpus, {}),
            ]
        )
    )
    assert {"surely", "void", "some", "prose", "it"} < set(second.captioner.wording.words)
    assert same_weights(first.network, second.network)
    assert same_weights(loose.network, plain.network)
    assert not same_weights(first.network, plain.network)
    assert plain.captioner is None


def test_an_interrupted_training_resumes_with_its_discriminator(corpus, tmp_path, brief, monkeypatch):
    options, calls = {"epochs": 3, "captions": True, "device": "cpu"}, iter(range(9))
    whole = guidance.train(corpus, tmp_path / "whole", **options)

    def interrupted(*arguments, **named):
        if next(calls) == 2:
            raise KeyboardInterrupt
        return fitting.task_losses(*arguments, **named)

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training, "task_losses", interrupted)
    with pytest.raises(KeyboardInterrupt):
        guidance.train(corpus, tmp_path / "cut", **options)
    with pytest.raises(EcholithError, match="other settings"):
        guidance.train(corpus, tmp_path / "cut", **options, prior_weight=2)
    resumed = guidance.train(corpus, tmp_path / "cut", **options)
    assert next(calls) == 4
    assert same_weights(resumed.network, whole.network)
    assert same_weights(resumed.captioner.decoder, whole.captioner.decoder)


def test_captions_say_more_than_the_class(run, corpus, tmp_path):
    scores = run.metrics["captions"]["test"]
    assert scores["decoder"]["exact"] > max(0.8, scores["baseline"]["exact"])
    assert scores["decoder"]["rouge_l"] > scores["baseline"]["rouge_l"]
    assert "Latent map" in (run.path / "report.html").read_text("utf-8")
    assert "Commonest captions" in echolith("predict", run.path, corpus, "-o", tmp_path / "out.csv").output
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    right = [row["caption"] == row["true_caption"] for row in rows if row["split"] == "test"]
    assert np.mean(right) == scores["decoder"]["exact"]
    assert "a <b>gap, about 30 cm down" in {row["caption"] for row in rows if row["caption_label"] == "void"}


def test_disagreements_are_listed_and_users_text_stays_text(corpus, tmp_path, brief):
    same = with_captions(corpus, tmp_path / "same.zarr", lambda _: "=<script>1+1")
    run = guidance.train(same, tmp_path / "run", epochs=20, captions=True)
    report = (run.path / "report.html").read_text("utf-8")
    assert "They disagree on" in report
    assert "=&lt;script&gt;1+1" in report
    assert "<script>" not in report
    guidance.predict_file(run, same, tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert {row[name] for row in rows for name in ("caption", "true_caption")} == {"'=<script>1+1"}


def test_mistakes_are_named(corpus, tmp_path, brief):
    (tmp_path / "long.txt").write_text("fine\n" + "word " * 41)
    (tmp_path / "blank.txt").write_text(" \n")
    silent = with_captions(corpus, tmp_path / "silent.zarr", lambda _: "")
    for data, arguments, message in [
        (corpus, ["--lambda", 2], "Add --captions"),
        (corpus, ["--captions", "--lambda", -1], "--lambda"),
        (corpus, ["--captions", "--lambda", "nan"], "nan"),
        (corpus, ["--captions", "--text", tmp_path / "long.txt"], "long.txt, line 2"),
        (corpus, ["--captions", "--text", tmp_path / "blank.txt"], "is empty"),
        (corpus, ["--captions", "--text", tmp_path / "none.txt"], "none.txt"),
        (silent, ["--captions"], "1 to 40 words"),
    ]:
        result = echolith("train", data, "-o", tmp_path / "new", *arguments)
        assert (result.exit_code, message in result.output) == (2, True), result.output
    assert not list(tmp_path.glob("new*"))


def test_the_sample_run_still_captions_and_a_damaged_one_is_refused(tmp_path):
    examples = datasets.make_examples(
        datasets.Recipe.from_json(guidance.load_run(SAMPLE).record.recipe), 300, 320
    )
    rows = guidance.predict(SAMPLE, examples).rows
    assert np.mean(rows["caption"] == rows["true_caption"]) > 0.8

    copy = shutil.copytree(SAMPLE, tmp_path / "run")
    wording = json.loads((copy / "captions.json").read_text("utf-8"))
    for changed, message in [({"words": ["one"]}, "damaged"), ({"format_version": 2}, "Upgrade")]:
        (copy / "captions.json").write_text(json.dumps(wording | changed))
        with pytest.raises(EcholithError, match=message):
            guidance.predict(copy, examples)
