import dataclasses

import jax
import numpy as np
import pandas as pd
import pytest
from flax import nnx
from scipy import stats

import informed_np as inp
from conftest import ENCODERS
from informed_np.experiments.birds.baselines import NearestMean, ZeroShot
from informed_np.experiments.birds.pool import with_blends
from informed_np.experiments.birds.scores import calibration_error, class_metrics, class_scores, sweep_classes
from informed_np.experiments.birds.tuned_classifier import TunedClassifier
from informed_np.images import attributes
from informed_np.images.class_means import ClassMeans
from informed_np.images.episode import ClassEpisode
from informed_np.images.general_classifier import GeneralClassifier
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.transformer import Frozen

KEY, WIDTH = jax.random.key(0), 12
SCHEMA = inp.Schema((inp.Field("text", "vector", WIDTH),))


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


@pytest.fixture(scope="module")
def pool():
    """A class's text points roughly where its photos lie."""
    rng, counts = np.random.default_rng(0), [30, 14] * 30
    means = rng.normal(size=(60, WIDTH))
    photos = unit(np.repeat(means, counts, axis=0) + 0.6 * rng.normal(size=(sum(counts), WIDTH)))
    texts = unit(means + 0.4 * rng.normal(size=means.shape))
    return inp.ClassPool.of(photos, counts, inp.Knowledge(texts, np.ones((60, 1), bool), SCHEMA))


BUILDERS = {
    "np": lambda pool: inp.LatentClassifier(WIDTH, inp.Schema(), nnx.Rngs(0), width=8),
    "inp": lambda pool: inp.LatentClassifier(WIDTH, SCHEMA, nnx.Rngs(0), width=8),
    "conjugate": lambda pool: inp.ConjugateClassifier(inp.fit_class_prior(pool[:40], ["text"])),
    "general": lambda pool: GeneralClassifier(),
    "nearest_mean": lambda pool: NearestMean(),
    "zero_shot": lambda pool: ZeroShot(10.0, "text"),
}


@jax.jit
def probabilities(model, classes, x):
    return jax.numpy.exp(model.log_probs(model.condition(classes, KEY), x))


@pytest.mark.parametrize("name", BUILDERS)
def test_permuting_the_classes_permutes_the_probabilities_and_hidden_knowledge_stays_hidden(pool, name):
    model, some, order = BUILDERS[name](pool), pool[40:46], np.array([3, 0, 5, 1, 4, 2])
    given = np.arange(10)[None] < np.array([0, 0, 0, 1, 3, 10])[:, None]
    knowledge = dataclasses.replace(some.knowledge, present=np.array([0, 0, 1, 0, 1, 1], bool)[:, None])
    classes, x = inp.Classes.of(some.embeddings[:, :10], given, knowledge), some.embeddings[:, 11]
    expected = probabilities(model, classes, x)
    np.testing.assert_allclose(expected.sum(axis=1), 1, rtol=1e-5)
    assert np.ptp(expected, axis=1).min() > 1e-3
    permuted = probabilities(model, jax.tree.map(lambda a: a[order], classes), x)
    np.testing.assert_allclose(permuted, expected[:, order], atol=1e-4)
    erased = dataclasses.replace(classes, knowledge=knowledge.keep(True))
    np.testing.assert_allclose(probabilities(model, erased, x), expected, atol=1e-6)
    np.testing.assert_allclose(probabilities(model, classes, x[::-1])[::-1], expected, atol=1e-5)


@pytest.mark.parametrize("shared", [0.0, 2.5])
def test_shots_update_the_means_as_dense_gaussian_conditioning_does(shared):
    rng, counts = np.random.default_rng(1), np.array([0, 1, 4, 2])
    mean, var, shots = rng.normal(size=4), rng.uniform(0.2, 2, 4), rng.normal(size=7)
    owner, prior = np.repeat(np.eye(4), counts, axis=0), np.diag(var) + shared
    gain = prior @ owner.T @ np.linalg.inv(owner @ prior @ owner.T + np.eye(7))
    seen = shots @ owner / np.maximum(counts, 1)
    found = ClassMeans(mean[:, None], var[:, None]).updated(seen[:, None], counts, shared)
    np.testing.assert_allclose(found.mean[:, 0], mean + gain @ (shots - owner @ mean), atol=1e-6)
    np.testing.assert_allclose(found.var[:, 0], np.diag(prior - gain @ owner @ prior), atol=1e-6)


def test_beside_many_shots_knowledge_that_is_worth_one_has_no_say(pool):
    def change(knowledge_shots, count):
        model, some = (
            inp.LatentClassifier(WIDTH, SCHEMA, nnx.Rngs(0), width=8, knowledge_shots=knowledge_shots),
            pool[:6],
        )
        given = (
            inp.Classes(3 * some.embeddings[:, 0], np.full(6, count), some.knowledge.keep(flag))
            for flag in (True, False)
        )
        return np.abs(np.subtract(*(probabilities(model, each, 3 * some.embeddings[:, 1]) for each in given))).max()

    assert change(1.0, 1e4) < 1e-3 < 0.01 < min(change(1.0, 1.0), change(None, 1e4))


def test_related_classes_are_updated_as_dense_gaussian_conditioning_does():
    rng, counts = np.random.default_rng(1), np.array([0, 1, 4, 2])
    mean, shots, root = rng.normal(size=4), rng.normal(size=7), rng.normal(size=(4, 4))
    owner, prior = np.repeat(np.eye(4), counts, axis=0), root @ root.T
    gain = prior @ owner.T @ np.linalg.inv(owner @ prior @ owner.T + np.eye(7))
    seen = shots @ owner / np.maximum(counts, 1)
    found = jax.jit(attributes.updated)(mean[:, None], prior, seen[:, None], counts.astype(float))
    np.testing.assert_allclose(found.mean[:, 0], mean + gain @ (shots - owner @ mean), atol=1e-4)
    np.testing.assert_allclose(found.var[:, 0], np.diag(prior - gain @ owner @ prior), atol=1e-4)


@pytest.mark.parametrize("share", [0.0, 0.6])
def test_the_share_that_attributes_explain_is_recovered(share):
    rng, counts = np.random.default_rng(0), np.resize([1.0, 5.0, 0.0], 30)
    likeness = attributes.Likeness.of(rng.normal(size=(30, 4)), np.ones(30, bool))
    covariance = likeness.prior(share, 1.0, np.ones(30), 0.0) + np.diag(1 / np.maximum(counts, 1))
    shots = 7 + 0.03 * rng.multivariate_normal(np.zeros(30), covariance, 300).T * (counts > 0)[:, None]
    assert jax.jit(attributes.explained_share)(likeness, shots, counts, 1.0, 300.0) == pytest.approx(share, abs=0.06)


def test_untempered_the_probabilities_are_student_ts():
    rng = np.random.default_rng(2)
    mean, var, x = rng.normal(size=(3, 4)), rng.uniform(0, 2, (3, 4)), rng.normal(size=(5, 4))
    densities = np.stack([stats.multivariate_t(m, np.diag(1 + v), 6).pdf(x) for m, v in zip(mean, var, strict=True)], 1)
    found = np.exp(ClassMeans(mean, var).log_probs(x, np.ones(4), 6.0, (6 + 4) / 2))
    np.testing.assert_allclose(found, densities / densities.sum(axis=1, keepdims=True), rtol=1e-4)


def test_an_episode_never_targets_a_shot_or_padding(pool):
    picks = pool.picks(KEY, 10, 20)
    assert all(len(set(row)) == len(row) for row in [*picks.classes.tolist(), *picks.photos.reshape(200, -1).tolist()])
    first = jax.tree.map(lambda a: a[0], picks)
    episode = jax.jit(pool.episode)(first, 10, True)
    np.testing.assert_allclose(np.linalg.norm(episode.targets, axis=1), episode.mask, atol=1e-5)
    assert episode.mask.sum() == (pool.counts[first.classes] - 10).sum()
    np.testing.assert_allclose(
        episode.classes.means[0], pool.embeddings[first.classes[0], first.photos[0, :10]].mean(0), atol=1e-6
    )

    batch = jax.jit(lambda sampler: sampler(KEY))(inp.ClassSampler(pool, inp.masking.drop_all(0.5), 400, 5))
    counts, present = np.asarray(batch.classes.counts), np.asarray(batch.classes.knowledge.present)
    assert set(counts.ravel()) == set(range(11)) and (counts == counts[:, :1]).all()
    assert (present == present[:, :1]).all() and present.mean() == pytest.approx(0.5, abs=0.08)


def test_a_blend_follows_its_knowledge_only_in_part():
    rng = np.random.default_rng(0)
    means = rng.normal(size=(40, WIDTH))
    knowledge = inp.Knowledge(means, np.ones((40, 1), bool), SCHEMA)
    more = with_blends(inp.ClassPool.of(np.repeat(means, 30, axis=0), [30] * 40, knowledge), 20, rng)
    np.testing.assert_allclose(more.embeddings[:40, 0], means, atol=1e-6)
    blends, known = more.embeddings[40:, 0], more.knowledge.values[40:]
    assert (len(blends), blends.std()) == (800, pytest.approx(means.std(), rel=0.1))
    assert 0.6 < np.corrcoef(blends.ravel(), known.ravel())[0, 1] < 0.9


def test_scores_match_a_count_by_hand():
    chances = np.array([[0.9, 0.1], [0.9, 0.1], [0.3, 0.7], [0.50002, 0.49998], [0.99, 0.01]])
    episode = ClassEpisode(None, None, np.array([0, 1, 1, 1, 1]), np.arange(5) < 4)
    scores = class_scores(episode, np.log(chances))
    assert scores["accuracy"] == pytest.approx(2.5 / 4)
    assert float(scores["nll"]) == pytest.approx(-np.log([0.9, 0.1, 0.7, 0.49998]).mean())
    assert float(calibration_error(scores["bins"])) == pytest.approx((0.8 + 0.3) / 4, abs=1e-4)


@pytest.mark.parametrize("name", ["inp", "conjugate"])
def test_knowledge_labels_unseen_classes_without_shots(pool, name):
    sampler = inp.ClassSampler(pool[:50], inp.masking.drop_all(0.5), 8, 5, uneven=0.5)
    model = inp.LatentClassifier(WIDTH, SCHEMA, nnx.Rngs(0), width=32) if name == "inp" else BUILDERS[name](pool)
    settings = inp.TrainSettings(300, 1e-2, validate_every=300)
    model = inp.train(model, inp.batch_loss, sampler, lambda _: 0.0, settings, KEY).model
    scores = sweep_classes(model, pool[50:], pool[50:].picks(KEY, 5, 16), [0, 5], {"none": [], "text": ["text"]}, KEY)
    metrics = class_metrics(scores.assign(model=name, split="test", seed=0))
    accuracy = pd.Series(metrics.set_index(["metric", "knowledge", "n_context"]).value["accuracy"])
    assert accuracy["none", 0] == pytest.approx(0.2)
    assert min(accuracy["text", 0], accuracy["none", 5]) > 0.6


@pytest.mark.slow
def test_tuning_starts_from_the_plain_process_and_moves_the_whole_text_encoder(pool):
    clip, plain = ImageTextEncoder(ENCODERS / "clip"), inp.LatentClassifier(WIDTH, inp.Schema(), nnx.Rngs(1), width=8)
    model = inp.LatentClassifier(WIDTH, TunedClassifier.schema("text", clip.text_encoder), nnx.Rngs(2), width=8)
    model.start_from(plain)
    tokens = clip.tokenize([f"bird {n}" for n in range(5)]).astype(np.float32)
    knowledge = inp.Knowledge(tokens, np.ones((5, 1), bool), inp.Schema((inp.Field("text", "vector", 48),)))
    some, tuned = dataclasses.replace(pool[:5], knowledge=knowledge), TunedClassifier(model, clip.text_encoder)
    blind = some.episode(some.pick(KEY, 5), 3, False)
    np.testing.assert_allclose(*(probabilities(m, blind.classes, blind.targets) for m in (tuned, plain)), atol=1e-6)

    sampler, settings = inp.ClassSampler(some, inp.masking.drop_all(0), 2, 3), inp.TrainSettings(2)
    after = inp.train(tuned, inp.batch_loss, sampler, lambda _: 0.0, settings, KEY, trainable=(nnx.Param, Frozen)).model
    assert not np.array_equal(after.tower.encoder.query.kernel[...], tuned.tower.encoder.query.kernel[...])
