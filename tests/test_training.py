import dataclasses
import json
import shutil

import jax
import jax.numpy as jnp
import make_formats
import numpy as np
import pytest
from flax import nnx

import informed_np as inp
from conftest import FIXTURES
from informed_np.training import checkpoints, trainer
from informed_np.training.trainer import train_together

KEY = jax.random.key(0)
SETTINGS = inp.TrainSettings(steps=100, learning_rate=0.1, cosine=True, validate_every=30)


def line(seed=0):
    return nnx.Linear(2, 1, rngs=nnx.Rngs(seed))


def sample(key):
    x = jax.random.normal(key, (16, 2))
    return x, x @ jnp.array([[2.0], [-1.0]]) + 0.5


def loss(model, batch, key):
    return ((model(batch[0]) - batch[1]) ** 2).mean()


def validate(model):
    return loss(model, sample(jax.random.key(9)), None)


def fit(settings=SETTINGS, key=KEY, loss=loss, validate=validate, **options):
    return inp.train(line(), loss, sample, validate, settings, key, **options)


def weights(trained):
    return np.append(trained.model.kernel[...], trained.model.bias[...])


def test_it_finds_the_answer_in_exactly_the_steps_asked():
    trained = fit()
    np.testing.assert_allclose(weights(trained), [2, -1, 0.5], atol=0.02)
    assert trained.history.step.tolist() == [30, 60, 90, 100]
    # Under a constant gradient, each step of Adam moves a weight by the learning rate.
    slide = inp.TrainSettings(steps=100, learning_rate=0.01, validate_every=30)
    slid = fit(slide, loss=lambda model, *_: model.bias.sum(), validate=lambda model: model.bias.sum())
    assert weights(slid)[2] == pytest.approx(-1.0, abs=1e-3)


def test_one_seed_gives_one_result():
    np.testing.assert_array_equal(weights(fit()), weights(fit()))
    assert (weights(fit()) != weights(fit(key=jax.random.key(1)))).any()


@pytest.mark.parametrize("in_turn", [False, True])
def test_seeds_trained_together_equal_seeds_trained_apart(in_turn):
    keys = [jax.random.key(1), jax.random.key(2)]
    short = dataclasses.replace(SETTINGS, steps=10)
    together = train_together([line(1), line(2)], loss, sample, validate, short, keys, in_turn=in_turn)
    for seed, run in zip((1, 2), together, strict=True):
        apart = inp.train(line(seed), loss, sample, validate, short, keys[seed - 1])
        np.testing.assert_allclose(weights(run), weights(apart), atol=1e-5)


def test_runs_trained_together_can_each_have_different_data():
    def shifted(offset, key):
        x, y = sample(key)
        return x, y + offset

    def validate_shifted(offset, model):
        return loss(model, shifted(offset, KEY), None)

    per_run = [
        [jax.tree_util.Partial(f, jnp.float32(offset)) for offset in (0, 1)] for f in (shifted, validate_shifted)
    ]
    runs = train_together([line(), line()], loss, *per_run, SETTINGS, [KEY, KEY])
    np.testing.assert_allclose([weights(run) for run in runs], [[2, -1, 0.5], [2, -1, 1.5]], atol=0.05)
    assert max(run.history.validation.min() for run in runs) < 1e-2


def test_early_stopping_keeps_the_best_weights():
    settings = inp.TrainSettings(steps=1000, learning_rate=0.01, validate_every=10, patience=3)
    trained = fit(settings, loss=lambda model, *_: model.bias.sum(), validate=lambda model: abs(model.bias.sum() + 0.5))
    assert (trained.history.step.iloc[-1], trained.step) == (80, 50)
    assert weights(trained)[2] == pytest.approx(-0.5, abs=1e-3)


def test_frozen_weights_stay_and_the_given_model_is_untouched():
    model = line()
    trained = inp.train(model, loss, sample, validate, SETTINGS, KEY, trainable=nnx.PathContains("bias"))
    np.testing.assert_array_equal(trained.model.kernel[...], line().kernel[...])
    assert trained.model.bias[0] != 0
    assert model.bias[0] == 0


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    save, saved = checkpoints.Checkpoints.save, []

    def save_then_interrupt(self, step, *state):
        save(self, step, *state)
        saved.append(step)
        if len(saved) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer.Checkpoints, "save", save_then_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoints=tmp_path)
    resumed, unbroken = fit(checkpoints=tmp_path), fit()
    assert saved == [30, 60, 90, 100]
    np.testing.assert_array_equal(weights(resumed), weights(unbroken))
    assert resumed.history.drop(columns="seconds").equals(unbroken.history.drop(columns="seconds"))


@pytest.mark.parametrize("version", range(1, checkpoints.FORMAT_VERSION + 1))
def test_a_checkpoint_of_every_format_resumes(version, tmp_path, monkeypatch, unrounded):
    saved = shutil.copytree(FIXTURES / f"checkpoint_{version}", tmp_path / "run")
    (first,) = json.loads((saved / "10/_CHECKPOINT_METADATA").read_text())["custom_metadata"]["history"]
    later = dataclasses.make_dataclass("Later", [("new", int, 1)], bases=(inp.TrainSettings,), frozen=True)
    monkeypatch.setattr(inp, "TrainSettings", later)  # A setting that is added must not make it another run's.
    resumed = make_formats.train(saved)
    assert resumed.history.seconds[0] == first["seconds"]  # Or it has trained afresh.
    np.testing.assert_allclose(weights(resumed), weights(make_formats.train()), atol=1e-5)


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path):
    settings = inp.TrainSettings(steps=100, learning_rate=0.01, validate_every=20)
    slide = {"validate": lambda model: model.bias.sum(), "checkpoints": tmp_path}
    with pytest.raises(inp.TrainingError, match=r"steps 40 and 60 was not finite.*of step 40"):
        fit(settings, loss=lambda model, *_: model.bias.sum() + 0 * jnp.log(model.bias.sum() + 0.5), **slide)
    assert [path.name for path in tmp_path.iterdir() if path.name.isdigit()] == ["40"]
    assert weights(fit(settings, loss=lambda model, *_: model.bias.sum(), **slide))[2] == pytest.approx(-1, abs=1e-3)


def test_checkpoints_of_other_runs_newer_formats_and_damaged_ones_are_refused(tmp_path):
    fit(checkpoints=tmp_path)
    with pytest.raises(inp.InputError, match="differs in: learning_rate"):
        fit(dataclasses.replace(SETTINGS, learning_rate=0.2), checkpoints=tmp_path)
    with pytest.raises(inp.InputError, match="differs in: cosine"):
        fit(dataclasses.replace(SETTINGS, cosine=False), checkpoints=tmp_path)
    notes = tmp_path / "100" / "_CHECKPOINT_METADATA"
    content = json.loads(notes.read_text())
    content["custom_metadata"]["format_version"] = 99
    notes.write_text(json.dumps(content))
    with pytest.raises(inp.InputError, match="format 99"):
        fit(checkpoints=tmp_path)
    notes.write_text("{")
    with pytest.raises(inp.InputError, match="damaged"):
        fit(checkpoints=tmp_path)
