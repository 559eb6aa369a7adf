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
from informed_np.experiments.common.model_names import all_names, as_named, learner_of
from informed_np.experiments.common.protocol import reveal_one_of, spread_over_cells
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Setup, encode_tokens
from informed_np.experiments.settings import Experiment
from informed_np.experiments.weather.data import HOURS, Weather
from informed_np.experiments.weather.days import CANDIDATES, WeatherDays, thinned
from informed_np.experiments.weather.mixture_loss import mixture_loss
from informed_np.experiments.weather.recipes import PAPER_ENCODER, SIZES, exposure, recipe
from informed_np.models.ensemble import Ensemble
from informed_np.models.learner import Learner
from informed_np.models.registry import build
from informed_np.models.tuned import Tuned
from informed_np.nn.pretrained.loading import PretrainedText, load_tower
from informed_np.tasks.ragged import RaggedSampler
from informed_np.training.trainer import Trained

PATTERNS = {"minmax": ("min", "max"), "text": ("forecast",)}


def chosen_models(experiment: Experiment) -> tuple[str, ...]:
    return experiment.chosen_models(("np", "inp", "conjugate", "gaussian"), all_names("gaussian"))


@dataclasses.dataclass(frozen=True)
class Candidate:
    """A model that is ready to score, with one predictor for each seed. `tuned` has the tower in front of each."""

    name: str
    patterns: dict[str, tuple[str, ...]]
    seeds: list[Predictor]
    tuned: list[Tuned] | None = None


class WeatherSetup(Setup):
    """One model of each name learns from all the kinds of knowledge that were asked for."""

    def __init__(self, experiment: Experiment, folder: RunFolder, weather: Weather) -> None:
        super().__init__(experiment, folder)
        self.sizes, self.names = SIZES[experiment.budget], chosen_models(experiment)
        informed = {learner_of(name) for name in self.names} - {"np"}
        kinds = experiment.chosen_knowledge(tuple(PATTERNS)) if informed else ()
        self.patterns = {"none": ()} | {kind: PATTERNS[kind] for kind in kinds}
        self.tower: PretrainedText | None = None
        if experiment.tunes_encoder and "text" in kinds and "inp" in informed:
            self.tower = load_tower(experiment.tower or PAPER_ENCODER)
        frozen = self.tower is None or informed - {"inp"}
        fields = tuple(field for kind in kinds if kind != "text" or frozen for field in PATTERNS[kind])
        self.generated = self.sizes.generated if experiment.generated is None else experiment.generated
        tower = experiment.tower or DEFAULT_TEXT_ENCODER
        self.days = WeatherDays(thinned(weather, self.sizes.days), fields, tower, self.generated, experiment.seed)

    @property
    def towers(self) -> dict[str, dict[str, Any]]:
        used = {"frozen": self.days.tower, "tuned": self.tower and self.tower.id}
        return {role: vars(tower) for role, tower in used.items() if tower}

    def train(self, name: str) -> list[Trained]:
        plan, shown, tower = recipe(name, self.experiment), exposure(name), self._tower(name)
        data, pool = self.days.training(shown.generated, tower)
        schema = data.knowledge.schema
        sets = {fields: p for fields, p in shown.revealed.items() if set(fields) <= set(schema.names)}
        chances = {fields: p / sum(sets.values()) * (1 - shown.hidden) for fields, p in sets.items()}
        masking = compose(reveal_one_of(chances | {(): 1 - sum(chances.values())}), blur_texts(shown.blur))
        pools, sizes = pool[None], np.array([len(pool)])
        shape = (plan.batch, plan.context, plan.targets)
        sampler = RaggedSampler(data, pools, sizes, masking, *shape, in_order=name != "conjugate")  # type: ignore[arg-type]

        def member(label: str) -> Learner:
            if tower is None:
                return build(name, Layout(schema), self.key(label), **plan.options)
            inner = build(name, Layout(Tuned.schema(schema, tower.tower)), self.key(label), **plan.options)
            return Tuned(inner, tower.tower)

        models = [Ensemble.of([member(f"weights {seed} {m}") for m in range(plan.members)]) for seed in self.seeds]
        fingerprint = self.days.fingerprint + (tower.id.fingerprint if tower else "")
        loss = mixture_loss if name == "conjugate" else Ensemble.loss
        validate = self.validator(self._validation(name))
        return self.fit(name, models, sampler, validate, plan.training, [plan, fingerprint], loss=loss)

    def candidate(self, name: str) -> Candidate:
        runs = self.trained[learner_of(name)]
        seeds: list[Any] = [run.model if run.model.size > 1 else run.model.member(0) for run in runs]
        if self._tower(learner_of(name)):
            return Candidate(name, self.patterns, [as_named(name, tuned.model) for tuned in seeds], seeds)
        return Candidate(name, self._patterns(learner_of(name)), [as_named(name, model) for model in seeds])

    def gaussian(self, fields: tuple[str, ...]) -> Gaussian:
        """Fitted on the real forecasts, and on these fields alone."""
        data = self.days.dataset.ragged()
        data = dataclasses.replace(
            data, knowledge=jax.device_get(data.knowledge.keep(data.knowledge.schema.flags(fields)))
        )
        rng = np.random.default_rng(self.experiment.seed)
        return fit_gaussian(data, np.arange(len(data.counts)), shared_grid(data), rng)

    def knowledge(self, candidate: Candidate, facts: pd.DataFrame, seed: int = 0) -> Knowledge:
        """The facts as that seed's predictor takes them."""
        if candidate.tuned is None:
            return self.days.knowledge(facts)
        return jax.device_get(encode_tokens(candidate.tuned[seed], self.days.knowledge(facts, self.tower)))

    def episodes(self, split: str, knowledge: Knowledge, repeats: int) -> Episode:
        """Each day of the split, `repeats` times over. Every model meets the same contexts."""
        days = self.days.weather.rows(split)
        repeated = jax.tree.map(lambda a: np.concatenate([a] * repeats), knowledge)
        return self.days.episodes(np.tile(days, repeats), repeated, self.rng(f"{split} points"))

    def facts(self, split: str) -> pd.DataFrame:
        return self.days.weather.days.iloc[self.days.weather.rows(split)]

    def score_days(self, candidate: Candidate) -> pd.DataFrame:
        """In °C. Marginal scores average over many contexts of each day, and scores of the whole day take one.

        `nll_paper` is left to the paper's models: one sampled path of a rough process fits no day.
        """
        name, facts, frames = candidate.name, self.facts("test"), []
        whole = {"targets": range(CANDIDATES, len(HOURS)), "paper": name in ("np", "inp"), "marginal": False}
        marginal = {"targets": range(CANDIDATES, CANDIDATES + self.sizes.targets), "joint": False}
        for seed, predictor in enumerate(candidate.seeds):
            episodes = self.episodes("test", self.knowledge(candidate, facts, seed), self.sizes.contexts)
            for own, options in (
                (episodes, marginal | {"progress": f"scoring {name}"}),
                (episodes[: len(facts)], whole),
            ):
                frame = self.score(name, [predictor], own, candidate.patterns, **options)
                frames.append(frame.assign(seed=seed, split="test", task=frame.task % len(facts)))
        scores, scale = pd.concat(frames, ignore_index=True), self.days.columns.units.scale[0]
        points = {"nll": 1, "nll_joint": len(HOURS) - CANDIDATES, "nll_paper": len(HOURS)}
        nlls = {name: self.in_degrees(scores[name], count) for name, count in points.items() if name in scores}
        return scores.assign(**nlls, rmse=scores.rmse * scale, crps=scores.crps * scale)

    def in_degrees(self, nll: pd.Series, points: int = 1) -> pd.Series:
        return nll + points * np.log(self.days.columns.units.scale[0])

    def _validation(self, name: str) -> Episode:
        """A tuned tower is costly, so it reads each day once."""
        tower, patterns = self._tower(name), self._patterns(name)
        repeats = 1 if tower else self.sizes.contexts
        full = self.episodes("val", self.days.knowledge(self.facts("val"), tower), repeats)
        full = full[np.random.default_rng(0).permutation(len(full.targets.x))]
        return spread_over_cells(dataclasses.replace(full, targets=full.targets[:, -16:]), patterns)

    def _patterns(self, name: str) -> dict[str, tuple[str, ...]]:
        return {"none": ()} if name == "np" else self.patterns

    def _tower(self, name: str) -> PretrainedText | None:
        return self.tower if name == "inp" else None
