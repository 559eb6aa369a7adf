"""Training and scoring on the weather."""

import dataclasses
from typing import Any

import jax
import numpy as np
import pandas as pd

from informed_np.baselines.gaussian import Gaussian
from informed_np.baselines.gaussian_fit import fit_gaussian, shared_grid
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.episode import Episode, Layout
from informed_np.core.knowledge import Knowledge
from informed_np.core.masking import blur_texts, compose
from informed_np.core.predictor import Predictor
from informed_np.experiments.common.model_names import as_named, learner_of, patterns_for
from informed_np.experiments.common.protocol import reveal_one_of, spread_over_cells
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Candidate, Setup, encode_tokens
from informed_np.experiments.settings import Experiment
from informed_np.experiments.weather import recipes
from informed_np.experiments.weather.data import HOURS, Weather
from informed_np.experiments.weather.days import CANDIDATES, WeatherDays, thinned
from informed_np.experiments.weather.mixture_loss import mixture_loss
from informed_np.models.ensemble import Ensemble
from informed_np.models.learner import Learner
from informed_np.models.registry import build
from informed_np.models.tuned import Tuned
from informed_np.nn.pretrained.loading import PretrainedText, load_tower
from informed_np.tasks.ragged import RaggedSampler
from informed_np.training.trainer import Trained

PATTERNS = {"minmax": ("min", "max"), "text": ("forecast",)}


class WeatherSetup(Setup):
    """One model of each name learns from all the kinds of knowledge that were asked for.

    `tuned` is the pretrained encoder that `inp` fine-tunes, if it does.
    """

    def __init__(self, experiment: Experiment, folder: RunFolder, weather: Weather, names: tuple[str, ...]) -> None:
        super().__init__(experiment, folder)
        self.sizes = recipes.SIZES[experiment.budget]
        self.names = names
        informed = {learner_of(name) for name in self.names} - {"np"}
        kinds = experiment.chosen_knowledge(tuple(PATTERNS)) if informed else ()
        self.patterns = {"none": ()} | {kind: PATTERNS[kind] for kind in kinds}
        self.tuned: PretrainedText | None = None
        if experiment.tunes_encoder and "text" in kinds and "inp" in informed:
            self.tuned = load_tower(experiment.tower or recipes.PAPER_ENCODER)
        frozen = self.tuned is None or informed - {"inp"}
        fields = tuple(field for kind in kinds if kind != "text" or frozen for field in PATTERNS[kind])
        self.generated = self.sizes.generated if experiment.generated is None else experiment.generated
        encoder = experiment.tower or DEFAULT_TEXT_ENCODER
        self.days = WeatherDays(thinned(weather, self.sizes.days), fields, encoder, self.generated, experiment.seed)
        encoders = {"frozen": self.days.encoder, "tuned": self.tuned and self.tuned.id}
        self.encoder_ids = {role: vars(used) for role, used in encoders.items() if used}

    def train(self, name: str) -> list[Trained]:
        recipe = recipes.recipe(name, self.experiment)
        exposure = recipes.EXPOSURES.get(name, recipes.DEFAULT_EXPOSURE)
        tuned = self._tuned(name)
        data, pool = self.days.training(exposure.generated, tuned)
        schema = data.knowledge.schema
        odds = {fields: p for fields, p in exposure.revealed.items() if set(fields) <= set(schema.names)}
        revealed = {fields: p / sum(odds.values()) * (1 - exposure.hidden) for fields, p in odds.items()}
        masking = compose(reveal_one_of(revealed | {(): 1 - sum(revealed.values())}), blur_texts(exposure.blur))
        shape = (recipe.batch, recipe.context, recipe.targets)
        sampler = RaggedSampler(data, pool[None], np.array([len(pool)]), masking, *shape, in_order=name != "conjugate")  # type: ignore[arg-type]

        def member(label: str) -> Learner:
            if tuned is None:
                return build(name, Layout(schema), self.key(label), **recipe.options)
            inner = build(name, Layout(Tuned.schema(schema, tuned.tower)), self.key(label), **recipe.options)
            return Tuned(inner, tuned.tower)

        models = [Ensemble.of([member(f"weights {seed} {m}") for m in range(recipe.members)]) for seed in self.seeds]
        fingerprint = self.days.fingerprint + (tuned.id.fingerprint if tuned else "")
        loss = mixture_loss if name == "conjugate" else Ensemble.loss
        validate = self.validator(self._validation(name))
        return self.fit(name, models, sampler, validate, recipe.training, [recipe, fingerprint], loss=loss)

    def candidate(self, name: str) -> Candidate[Predictor]:
        models = [self._model(name, seed) for seed in self.seeds]
        predictors = [as_named(name, model.model if self._tuned(name) else model) for model in models]
        return Candidate(name, patterns_for(name, self.patterns), predictors)

    def gaussian(self, fields: tuple[str, ...]) -> Gaussian:
        """Fitted on the real forecasts, and on these fields alone."""
        data = self.days.dataset.ragged()
        knowledge = data.knowledge.keep(data.knowledge.schema.flags(fields))
        data = dataclasses.replace(data, knowledge=jax.device_get(knowledge))
        rng = np.random.default_rng(self.experiment.seed)
        return fit_gaussian(data, np.arange(len(data.counts)), shared_grid(data), rng)

    def knowledge(self, candidate: Candidate, facts: pd.DataFrame, seed: int = 0) -> Knowledge:
        """The facts as that seed's predictor takes them."""
        tuned = self._tuned(candidate.name)
        knowledge = self.days.knowledge(facts, tuned)
        return jax.device_get(encode_tokens(self._model(candidate.name, seed), knowledge)) if tuned else knowledge

    def episodes(self, split: str, knowledge: Knowledge, repeats: int) -> Episode:
        """Each day of the split, `repeats` times over. Every model meets the same contexts."""
        days = self.days.weather.rows(split)
        repeated = jax.tree.map(lambda a: np.concatenate([a] * repeats), knowledge)
        return self.days.episodes(np.tile(days, repeats), repeated, self.rng(f"{split} points"))

    def facts(self, split: str) -> pd.DataFrame:
        return self.days.weather.days.iloc[self.days.weather.rows(split)]

    def score_days(self, candidate: Candidate) -> pd.DataFrame:
        """In °C. Marginal scores average over many contexts of each day, and scores of the whole day take one.

        Only the paper's models get `nll_paper`: no day fits one sampled path of an Ornstein–Uhlenbeck residual.
        """
        name = candidate.name
        facts = self.facts("test")
        joint = {"targets": range(CANDIDATES, len(HOURS)), "paper": name in ("np", "inp"), "marginal": False}
        marginal = {"targets": range(CANDIDATES, CANDIDATES + self.sizes.targets), "joint": False}
        frames = []
        for seed, predictor in enumerate(candidate.seeds):
            episodes = self.episodes("test", self.knowledge(candidate, facts, seed), self.sizes.contexts)
            many = self.score(name, [predictor], episodes, candidate.patterns, **marginal, progress=f"scoring {name}")
            one = self.score(name, [predictor], episodes[: len(facts)], candidate.patterns, **joint)
            frames += [frame.assign(seed=seed, split="test", task=frame.task % len(facts)) for frame in (many, one)]
        scores = pd.concat(frames, ignore_index=True)
        scale = self.days.columns.units.scale[0]
        points = {"nll": 1, "nll_joint": len(HOURS) - CANDIDATES, "nll_paper": len(HOURS)}
        nlls = {name: self.in_degrees(scores[name], count) for name, count in points.items() if name in scores}
        return scores.assign(**nlls, rmse=scores.rmse * scale, crps=scores.crps * scale)

    def in_degrees(self, nll: pd.Series, points: int = 1) -> pd.Series:
        return nll + points * np.log(self.days.columns.units.scale[0])

    def _validation(self, name: str) -> Episode:
        """A fine-tuned encoder is costly, so it reads each day once."""
        tuned = self._tuned(name)
        full = self.episodes("val", self.days.knowledge(self.facts("val"), tuned), 1 if tuned else self.sizes.contexts)
        full = full[np.random.default_rng(0).permutation(len(full.targets.x))]
        patterns = patterns_for(name, self.patterns)
        return spread_over_cells(dataclasses.replace(full, targets=full.targets[:, -16:]), patterns)

    def _model(self, name: str, seed: int) -> Any:
        ensemble = self.trained[learner_of(name)][seed].model
        return ensemble if ensemble.size > 1 else ensemble.member(0)

    def _tuned(self, name: str) -> PretrainedText | None:
        return self.tuned if learner_of(name) == "inp" else None
