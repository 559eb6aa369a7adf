"""Training and scoring on the birds."""

import dataclasses
import hashlib
from typing import Any

import jax
import numpy as np
import pandas as pd
from flax import nnx

from informed_np.core.errors import no_warnings
from informed_np.core.masking import drop_all
from informed_np.experiments.birds import recipes
from informed_np.experiments.birds.baselines import NearestMean, ZeroShot
from informed_np.experiments.birds.data import Birds
from informed_np.experiments.birds.pool import embedded, known, standardised, with_blends
from informed_np.experiments.birds.recipes import MODELS, SHOTS, SIZES, WAYS
from informed_np.experiments.birds.scores import mean_class_nll, sweep_classes
from informed_np.experiments.birds.tuned_classifier import TunedClassifier
from informed_np.experiments.common.protocol import reveal_one_of
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Candidate, Setup, encode_tokens
from informed_np.experiments.settings import Experiment
from informed_np.images.class_pool import ClassPool, ClassSampler, Picks
from informed_np.images.class_prior import fit_class_prior
from informed_np.images.conjugate_classifier import ConjugateClassifier
from informed_np.images.latent_classifier import LatentClassifier
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.transformer import Frozen
from informed_np.training.trainer import Trained

_MASKING_RATE = 0.5


class BirdSetup(Setup):
    """As in the paper, there is an `inp` for each kind of knowledge. It trains under a label like `inp_captions`.

    A candidate has, for each seed, a classifier and all classes as it takes them.
    """

    def __init__(
        self, experiment: Experiment, folder: RunFolder, birds: Birds, kinds: tuple[str, ...], encoder: ImageTextEncoder
    ) -> None:
        super().__init__(experiment, folder)
        self.birds, self.kinds, self.encoder = birds, kinds, encoder
        self.sizes = SIZES[experiment.budget]
        self.pool = embedded(birds, kinds, encoder)
        self.generated = self.sizes.generated if experiment.generated is None else experiment.generated
        self.tuned = experiment.tunes_encoder and "descriptions" in kinds and "inp" in experiment.chosen_models(MODELS)

    def labels(self, names: tuple[str, ...]) -> list[str]:
        """What must be trained for these models. An `inp` may start from `np`."""
        informed = [f"inp_{kind}" for kind in self.kinds if "inp" in names]
        plain = ["np"] if "np" in names or any(map(self.starts_from_np, informed)) else []
        return [*plain, *informed, *(name for name in ("conjugate", "nearest_mean") if name in names)]

    def is_tuned(self, label: str) -> bool:
        return label == "inp_descriptions" and self.tuned

    def starts_from_np(self, label: str) -> bool:
        """Outside the paper's budget, only its knowledge's encoder then learns. Without knowledge it is `np` itself."""
        return _model(label) == "inp" and (self.is_tuned(label) or self.experiment.budget != "paper")

    def train(self, name: str) -> list[Trained]:
        """The networks learn from the training classes, and stop by the validation classes.

        `conjugate` takes its prior from the training classes in closed form. It would be too sure of those, so its few
        weights, which say how sure to be, learn from the validation classes. So do those of `nearest_mean`.
        """
        recipe = recipes.recipe(_model(name), self.experiment)
        pool = self._pool(name)
        validation = pool[self.birds.rows("val")]
        if _model(name) in ("np", "inp"):
            blends = 0 if self.is_tuned(name) else self.generated
            training = with_blends(pool[self.birds.rows("train")], blends, np.random.default_rng(self.experiment.seed))
            sampler = ClassSampler(training, drop_all(_MASKING_RATE), recipe.batch, max(WAYS))
        else:
            masking = reveal_one_of(dict.fromkeys([(), *zip(self.kinds, strict=True)], 1 / (1 + len(self.kinds))))
            imbalanced = 0.5 if name == "conjugate" else 0.0
            sampler = ClassSampler(validation, masking, recipe.batch, max(WAYS), uneven=imbalanced)
        held_out = dataclasses.replace(sampler, pool=validation, batch=self.sizes.validation_tasks)
        models = [self._build(name, pool, seed, recipe.options) for seed in self.seeds]
        validate = self.validator(held_out, mean_class_nll)
        data = b"".join(array.tobytes() for array in [*jax.tree.leaves(self.pool), np.array(self.birds.splits)])
        depends_on = [recipe, self.generated, hashlib.sha256(data).hexdigest()]
        trainable: Any = (
            nnx.All(nnx.Param, nnx.PathContains("knowledge_encoder")) if self.starts_from_np(name) else nnx.Param
        )
        trainable = (nnx.Param, Frozen) if self.is_tuned(name) else trainable
        return self.fit(name, models, sampler, validate, recipe.training, depends_on, trainable=trainable)

    def candidate(self, label: str, runs: list[Trained]) -> Candidate:
        pool = self._pool(label)
        patterns: dict[str, tuple[str, ...]] = {} if _model(label) == "inp" else {"none": ()}
        patterns |= {kind: (kind,) for kind in pool.knowledge.schema.names if label != "nearest_mean"}
        if not self.is_tuned(label):
            return Candidate(_model(label), patterns, [(run.model, pool) for run in runs])
        encoded = [dataclasses.replace(pool, knowledge=encode_tokens(run.model, pool.knowledge)) for run in runs]
        return Candidate("inp", patterns, list(zip([run.model.model for run in runs], encoded, strict=True)))

    def zero_shots(self) -> list[Candidate]:
        texts = [kind for kind in self.kinds if kind in self.birds.texts]
        return [Candidate("zero_shot", {k: (k,)}, [(ZeroShot(self.encoder.scale, k), self.pool)]) for k in texts]

    def picks(self, split: str, ways: int) -> Picks:
        """Every model meets these same tasks."""
        count = self.sizes.test_tasks if split == "test" else self.sizes.validation_tasks
        return self.pool[self.birds.rows(split)].picks(self.key(f"{split} tasks {ways}"), ways, count)

    def score_split(self, candidate: Candidate, split: str, shots: tuple[int, ...] = SHOTS) -> pd.DataFrame:
        rows = self.birds.rows(split)
        frames = []
        for picks in [self.picks(split, ways) for ways in WAYS]:
            for seed, (classifier, pool) in enumerate(candidate.seeds):
                frame = sweep_classes(classifier, pool[rows], picks, shots, candidate.patterns, self.key("scores"))
                frames.append(frame.assign(model=candidate.name, split=split, seed=seed))
        return pd.concat(frames, ignore_index=True)

    def _pool(self, label: str) -> ClassPool:
        if _model(label) not in ("np", "inp"):
            return self.pool
        kinds = [kind for kind in self.kinds if label == f"inp_{kind}"]
        pool = standardised(self.pool, self.birds.rows("train"), kinds)
        if not self.is_tuned(label):
            return pool
        with no_warnings():  # Embedding has already warned of any that are truncated.
            tokens = self.encoder.tokenize([" ".join(texts) for texts in self.birds.texts["descriptions"]])
        return dataclasses.replace(pool, knowledge=known({"descriptions": tokens}, len(tokens)))

    def _build(self, label: str, pool: ClassPool, seed: int, options: dict[str, Any]) -> Any:
        if label == "nearest_mean":
            return NearestMean()
        if label == "conjugate":
            return ConjugateClassifier(fit_class_prior(pool[self.birds.rows("train")], tuple(self.birds.texts)))
        rngs = nnx.Rngs(self.key(f"weights {seed}"))
        schema = pool.knowledge.schema
        if self.is_tuned(label):
            schema, options = (
                TunedClassifier.schema("descriptions", self.encoder.text_encoder),
                options | {"hidden": False},
            )
        model = LatentClassifier(pool.embeddings.shape[-1], schema, rngs, **options)
        if self.starts_from_np(label):
            model.start_from(self.trained["np"][seed].model)
        return TunedClassifier(model, self.encoder.text_encoder) if self.is_tuned(label) else model


def _model(label: str) -> str:
    return "inp" if label.startswith("inp_") else label
