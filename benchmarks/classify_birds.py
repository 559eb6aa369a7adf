"""How well `classify` does on unseen bird species, with equal and unequal numbers of examples a class.

python benchmarks/classify_birds.py --data-dir=DIR [--fit]

With --fit, it first fits the classifier's constants on the training and validation classes, and prints them.
"""

import collections
import dataclasses
import itertools

import jax
import numpy as np
import pandas as pd
from benchmark import Benchmark
from jax.tree_util import Partial

import informed_np as inp
from informed_np.core.choices import DEFAULT_IMAGE_ENCODER
from informed_np.core.masking import drop_all
from informed_np.experiments.birds.baselines import NearestMean, ZeroShot
from informed_np.experiments.birds.data import Birds, plain_name, read_birds
from informed_np.experiments.birds.pool import embedded, known, thinned
from informed_np.experiments.birds.recipes import SIZES
from informed_np.experiments.birds.scores import calibration_error, mean_class_nll, sweep_classes
from informed_np.images.class_pool import ClassPool, ClassSampler
from informed_np.images.general_classifier import GeneralClassifier
from informed_np.models.learner import batch_loss
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.training.settings import TrainSettings
from informed_np.training.trainer import train

SHOTS = {"0": [0] * 10, "1": [1] * 10, "5": [5] * 10, "0 or 5": [0, 5] * 5, "1 or 10": [1, 10] * 5}
WITH_EXAMPLES = ["1", "5", "1 or 10"]


def fitted(pools: list[ClassPool]) -> GeneralClassifier:
    """On tasks of 3 and 10 classes with each kind of text. Half have unequal shots, and some classes no text."""

    def sample(samplers: list[ClassSampler], key: jax.Array) -> list:
        return [sampler(k) for sampler, k in zip(samplers, jax.random.split(key, len(samplers)), strict=True)]

    def loss(model: GeneralClassifier, batches: list, key: jax.Array) -> jax.Array:
        return sum(batch_loss(model, batch, key) for batch in batches) / len(batches)

    samplers = [ClassSampler(pool, drop_all(0.15), 4, ways, uneven=0.6) for pool in pools for ways in (3, 10)]
    validate = Partial(mean_class_nll, dataclasses.replace(samplers[1], batch=64), jax.random.key(1))
    settings = TrainSettings(600, 5e-2, cosine=True, validate_every=600)
    return train(GeneralClassifier(), loss, Partial(sample, samplers), validate, settings, jax.random.key(0)).model


def add_attributes(benchmark: Benchmark, birds: Birds, split: np.ndarray, encoder: ImageTextEncoder) -> None:
    """Through `classify` itself: 20 species have examples, and five others only their attributes."""
    rng, scores = np.random.default_rng(0), collections.defaultdict(list)
    for shots, _ in itertools.product((1, 5, 10), range(20)):
        rows = rng.permutation(split)[:25]
        photos = [rng.permutation([str(photo.source) for photo in birds.photos[row]]).tolist() for row in rows]
        table = pd.DataFrame(birds.attributes[rows]).add_prefix("attribute ").assign(name=[f"s{row}" for row in rows])
        examples = {name: own[:shots] for name, own in zip(table.name[:20], photos, strict=False)}
        truth = {path: label for label, own in enumerate(photos) for path in own[10:20]}
        found = inp.classify(list(truth), examples=examples, knowledge=table, tower=encoder.id.source)
        chances, labels = found[[f"p_{name}" for name in table.name]].to_numpy(), found.image.map(truth).to_numpy()
        is_new, is_right = labels >= 20, chances.argmax(axis=1) == labels
        scores[shots, "among the five"].append((chances[is_new, 20:].argmax(axis=1) + 20 == labels[is_new]).mean())
        scores[shots, "the five among all"].append(is_right[is_new].mean())
        scores[shots, "the twenty among all"].append(is_right[~is_new].mean())
    for (shots, case), values in scores.items():
        benchmark.add("accuracy", values, model=case, knowledge="attributes", shots=shots)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--split", default="test", choices=["val", "test"])
    benchmark.parser.add_argument("--fit", action="store_true")
    arguments = benchmark.parse()
    birds = thinned(read_birds(arguments.data_dir, 0), SIZES["default"])
    encoder = ImageTextEncoder(DEFAULT_IMAGE_ENCODER)
    texts = birds.texts | {"names": [[f"a photo of {plain_name(name)}"] for name in birds.names]}
    photos, model = embedded(birds, (), encoder), GeneralClassifier()
    pools = {
        kind: dataclasses.replace(photos, knowledge=known({"text": encoder.embed_groups(groups)}, len(groups)))
        for kind, groups in texts.items()
    }
    if arguments.fit:
        model = fitted([pool[np.r_[birds.rows("train"), birds.rows("val")]] for pool in pools.values()])
        print({name: np.asarray(value, float).round(3).tolist() for name, value in model.constants.items()})

    key, split = jax.random.key(2), birds.rows(arguments.split)
    picks = photos[split].picks(key, 10, 300)
    cases = [("nearest_mean", "none", NearestMean(), WITH_EXAMPLES), ("classify", "none", model, WITH_EXAMPLES)]
    for kind in pools:
        cases += [("zero_shot", kind, ZeroShot(encoder.scale, "text"), ["0"]), ("classify", kind, model, list(SHOTS))]
    for name, kind, classifier, shot_labels in cases:
        pool = pools.get(kind, pools["names"])[split]
        patterns = {kind: [] if kind == "none" else ["text"]}
        for shots in shot_labels:
            scores = sweep_classes(classifier, pool, picks, [np.array(SHOTS[shots])], patterns, key)
            labels = {"model": name, "knowledge": kind, "shots": shots}
            benchmark.add("accuracy", scores.accuracy, **labels)
            benchmark.add("ece", calibration_error(np.stack(scores.bins).sum(axis=0)), **labels)
    add_attributes(benchmark, birds, split, encoder)
    benchmark.save()


if __name__ == "__main__":
    main()
