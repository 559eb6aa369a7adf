"""What an experiment is asked to do. This module stays light to import, so that `--help` is quick."""

import dataclasses
from pathlib import Path
from typing import Any, Literal, get_args

from informed_np.core.choices import Aggregator, Pooling, Shift
from informed_np.core.errors import InputError, check_choice, check_range, check_seed
from informed_np.training.defaults import changed

TextEncoderKind = Literal["quantities", "frozen", "tuned"]

Task = Literal["sinusoid", "weather", "birds", "gp", "pretrain", "simulator"]
SinusoidStudy = Literal["wrong_knowledge", "task_count", "complexity", "correlation", "aggregators"]
GPStudy = Literal["eq", "matern", "sawtooth", "informed"]
PretrainStudy = Literal["mnist", "gtsrb", "co2", "augmentation", "layers", "imagenet"]
Study = Literal[SinusoidStudy, GPStudy, PretrainStudy]
Budget = Literal["smoke", "default", "paper"]
Optimiser = Literal["adam", "sgd"]

SIMULATORS = ("kinetics", "colonies", "epidemic")
MAX_SEEDS = 64
MAX_TRAIN_TASKS = 10_000_000
MAX_GENERATED = 100
_RANGES = {"steps": (1, 10_000_000), "kl_weight": (0, 1e6), "learning_rate": (1e-8, 1), "train_targets": (1, 2048)}
_OF_LATENT_MODELS = ("aggregator", "pooling", "kl_weight", "learning_rate", "train_targets")
# The settings that only some tasks have.
_TASK_SETTINGS = {
    ("sinusoid",): ("shift", "train_tasks", "fresh_tasks"),
    ("sinusoid", "weather", "gp"): _OF_LATENT_MODELS,
    ("weather", "birds"): ("knowledge", "text_encoder", "generated"),
    ("weather", "birds", "pretrain"): ("tower",),
    ("birds", "pretrain"): ("tfds",),
    ("pretrain",): ("sizes", "warp_only", "optimiser"),
    ("simulator",): ("simulator", "x_range", "fields", "nuts_tasks"),
}
_PRETRAIN_FLAGS = {
    "tfds": ("mnist", "augmentation"),
    "tower": ("layers", "imagenet"),
    "warp_only": ("gtsrb", "augmentation", "layers", "imagenet"),
}
_ENCODERS = {"weather": ("quantities", "tuned"), "birds": ("frozen", "tuned")}
_STUDIES = {"sinusoid": get_args(SinusoidStudy), "gp": get_args(GPStudy), "pretrain": get_args(PretrainStudy)}
# The settings that a study fixes or varies itself.
_FIXED_BY_STUDY = {
    "task_count": ("shift", "fresh_tasks", "train_tasks"),
    "complexity": ("shift", "fresh_tasks", "train_tasks"),
    "correlation": ("shift", "fresh_tasks"),
    "aggregators": ("shift", "fresh_tasks", "aggregator"),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Experiment:
    """The settings of one run.

    Attributes:
        task: The family of tasks.
        shift: With ood_b, test tasks have higher frequencies than training tasks, and the knowledge is b.
        study: For sinusoid, a study in place of the main comparison. For gp, the process: eq (the default), matern,
            sawtooth or informed. For pretrain: mnist (the default), gtsrb, co2, augmentation, layers or imagenet.
        models: Names joined by commas, of np, inp, cnp, anp, convcnp, maml, conjugate, and the task's baselines
            (gaussian, exact, nuts). Add _ar to a name to score it autoregressively. Each task has its own default.
            The birds have np, inp, conjugate, nearest_mean and zero_shot. For pretrain they are the arms: default,
            prototypes, prototypes_augmented, samples, samples_augmented, mean_prototypes, concurrent, combined,
            imagenet and imagenet_prototypes.
        budget: How much to train and test. smoke only checks that everything runs.
        seed: Fixes the tasks, the weights and every other draw.
        seeds: Train this many seeds of each model in one program, and report their spread. By default 1. For
            pretrain these are the repetitions, and the budget sets their number.
        steps: Training steps for every model, in place of the budget's. For pretrain, of each phase.
        train_tasks: How many training tasks there are.
        sizes: For pretrain, the numbers of real training examples, joined by commas, in place of the budget's.
        fresh_tasks: Draw new training tasks at every step.
        aggregator: How np, inp and anp merge data and knowledge. By default sum, and for the weather film.
        pooling: How np, inp and anp pool the context points. By default mean, and for the weather attention.
        knowledge: Kinds joined by commas, and by default all. For the weather: minmax, text. For the birds: attributes,
            captions, descriptions.
        text_encoder: How inp reads text: quantities (weather), frozen (birds) or tuned. tuned is the paper's way, which
            needs a GPU, and the paper budget's default.
        tower: The pretrained model, by hub name or folder. For the weather MiniLM, or for tuned RoBERTa. For the birds
            SigLIP, or any CLIP. For pretrain, timm's ResNet-18.
        generated: How many synthetic tasks to add for each real one: days for conjugate on the weather, and blended
            classes for np and inp on the birds.
        data_dir: The folder or archive with the task's data, or its parent. By default it is downloaded.
        tfds: Take the birds' photos, or MNIST, from tensorflow-datasets.
        simulator: A NumPyro model as FILE.py:FUNCTION, or an example: kinetics (the default), colonies or epidemic.
        x_range: The simulator's lowest and highest x, such as 0,24.
        fields: The simulator's sites that may be known of a task, joined by commas.
        nuts_tasks: For a simulator, on how many test tasks NUTS runs, in place of the budget's.
        kl_weight: The factor on the KL term of np, inp and anp. By default 1. The authors' weather runs have 25.
        learning_rate: That of np, inp and anp, in place of the budget's.
        train_targets: How many targets a training episode of np, inp and anp has, in place of the budget's.
        warp_only: For pretrain, augment the signs as the paper does: by warps, with no change of light or background.
        optimiser: For pretrain, Adam at a falling rate, or AlexNet's SGD with momentum at a constant one.
        out: The folder for the report, the tables and the checkpoints. By default, one under runs/.
    """

    task: Task = "sinusoid"
    shift: Shift = "none"
    study: Study | None = None
    models: str | None = None
    budget: Budget = "default"
    seed: int = 0
    seeds: int | None = None
    steps: int | None = None
    train_tasks: int = 1000
    sizes: str | None = None
    fresh_tasks: bool = False
    aggregator: Aggregator | None = None
    pooling: Pooling | None = None
    knowledge: str | None = None
    text_encoder: TextEncoderKind | None = None
    tower: str | None = None
    generated: int | None = None
    data_dir: Path | None = None
    tfds: bool = False
    simulator: str | None = None
    x_range: str | None = None
    fields: str | None = None
    nuts_tasks: int | None = None
    kl_weight: float | None = None
    learning_rate: float | None = None
    train_targets: int | None = None
    warp_only: bool = False
    optimiser: Optimiser = "adam"
    out: Path | None = None

    def check(self) -> None:
        choices = {"task": Task, "shift": Shift, "study": Study, "budget": Budget, "aggregator": Aggregator}
        choices |= {"pooling": Pooling, "text_encoder": TextEncoderKind, "optimiser": Optimiser}
        for name, kind in choices.items():
            if name in changed(self):
                check_choice(name, getattr(self, name), get_args(kind))
        for tasks, names in _TASK_SETTINGS.items():
            for name in names:
                if name in changed(self) and self.task not in tasks:
                    flag = name.replace("_", "-")
                    raise InputError(f"--{flag} belongs to --task={' or '.join(tasks)}, not to --task={self.task}.")
        if self.text_encoder is not None:
            check_choice("text_encoder", self.text_encoder, _ENCODERS[self.task], where=f"--task={self.task}")
        self._check_study()
        check_range("--generated", self.generated or 0, 0, MAX_GENERATED)
        check_seed(self.seed)
        check_range("--seeds", 1 if self.seeds is None else self.seeds, 1, MAX_SEEDS)
        self.chosen_sizes(())
        check_range("--train-tasks", self.train_tasks, 2, MAX_TRAIN_TASKS)
        check_range("--nuts-tasks", 2 if self.nuts_tasks is None else self.nuts_tasks, 2)
        for name, (low, high) in _RANGES.items():
            if name in changed(self):
                check_range(f"--{name.replace('_', '-')}", getattr(self, name), low, high)

    def chosen_models(self, default: tuple[str, ...], valid: tuple[str, ...] | None = None) -> tuple[str, ...]:
        """The models asked for, in the order of `valid`, or of `default` if no others are valid."""
        names = default if self.models is None else self._chosen("models", valid or default)
        has_options = any(self.options_of(name.removesuffix("_ar")) for name in names)
        for flag in _OF_LATENT_MODELS:
            if flag in changed(self) and not has_options:
                raise InputError(
                    f"--{flag.replace('_', '-')} belongs to np, inp and anp, and --models has none of them."
                )
        return names

    def options_of(self, model: str) -> dict[str, Any]:
        """The flags that override the model's recipe."""
        flags: dict[str, Any] = {"aggregator": self.aggregator, "pooling": self.pooling, "kl_weight": self.kl_weight}
        return (
            flags | {"rate": self.learning_rate, "targets": self.train_targets} if model in ("np", "inp", "anp") else {}
        )

    def chosen_knowledge(self, valid: tuple[str, ...]) -> tuple[str, ...]:
        """`none` is always scored, so naming it adds nothing."""
        return tuple(name for name in self._chosen("knowledge", ("none", *valid)) if name != "none")

    def chosen_sizes(self, default: tuple[int, ...]) -> tuple[int, ...]:
        if self.sizes is None:
            return default
        parts = [part.strip() for part in str(self.sizes).split(",")]
        if not all(part.isdecimal() and int(part) > 0 for part in parts):
            raise InputError(f"--sizes must be whole numbers above 0, joined by commas, not {self.sizes!r}.")
        return tuple(sorted({int(part) for part in parts}))

    @property
    def seed_count(self) -> int:
        return self.seeds or 1

    @property
    def tunes_encoder(self) -> bool:
        return self.text_encoder == "tuned" or (self.text_encoder is None and self.budget == "paper")

    @property
    def folder(self) -> Path:
        """`out`, or a folder under runs/ named for every setting that is not the default."""
        if self.out is not None:
            return Path(self.out)
        parts: list[str] = [self.task]
        for name, value in changed(self).items():
            if name not in ("task", "data_dir"):
                text = Path(value).name if isinstance(value, str) else f"{name}{value}"
                parts.append(name if value is True else text.replace(",", "+").replace(":", "-").replace(" ", ""))
        return Path("runs", "-".join(parts))

    def _check_study(self) -> None:
        for task, studies in _STUDIES.items():
            if self.study in studies and task != self.task:
                raise InputError(f"--study={self.study} belongs to --task={task}, not to --task={self.task}.")
        study = self.study or "mnist"
        for name in _FIXED_BY_STUDY.get(study, ()):
            if name in changed(self):
                raise InputError(f"--study={study} makes that choice itself, so leave out --{name.replace('_', '-')}.")
        for flag, studies in _PRETRAIN_FLAGS.items():
            if self.task == "pretrain" and getattr(self, flag) and study not in studies:
                raise InputError(
                    f"--{flag.replace('_', '-')} belongs to --study={' or '.join(studies)}, not to --study={study}."
                )

    def _chosen(self, flag: str, valid: tuple[str, ...]) -> tuple[str, ...]:
        """The names in a comma-separated setting, in the order of `valid`, or all of those if it is not set."""
        given = getattr(self, flag)
        if given is None:
            return valid
        names = [name.strip() for name in given.split(",") if name.strip()]
        if not names:
            raise InputError(f"--{flag} is empty. Valid values: {', '.join(valid)}.")
        run = f"--study={self.study}" if self.study else f"--task={self.task}"
        for name in names:
            check_choice(flag.removesuffix("s"), name, valid, where=run)
        return tuple(name for name in valid if name in names)
