"""The INP paper's tasks: y = a x + sin(b x) + c + noise, where knowledge reveals some of a, b and c."""

import dataclasses
import functools
from typing import get_args

import jax
import jax.numpy as jnp
import numpyro.distributions as dist
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from informed_np.core.choices import Shift
from informed_np.core.episode import Episode, Layout, Points
from informed_np.core.errors import check_choice
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.masking import Masking, compose, drop_all, reveal, reveal_some
from informed_np.core.sine import sine

SCHEMA = Schema((Field("a", scale=0.6), Field("b", centre=2.5, scale=1.0), Field("c", scale=0.6)))
LAYOUT = Layout(SCHEMA)
X_RANGE = (-2.0, 2.0)


def curve(parameters: Float[Array, " 3"], x: Float[Array, "..."]) -> Float[Array, "..."]:
    a, b, c = parameters
    return a * x + sine(b * x) + c


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SinusoidPrior:
    """Independent priors on the three parameters, and the noise's standard deviation."""

    a: dist.Distribution
    b: dist.Distribution
    c: dist.Uniform
    noise: Float[ArrayLike, ""] = 0.2

    def quantiles(self, levels: Float[Array, "*batch 3"]) -> Float[Array, "*batch 3"]:
        return jnp.stack([p.icdf(levels[..., i]) for i, p in enumerate((self.a, self.b, self.c))], axis=-1)

    @functools.partial(jax.jit, static_argnums=2)
    def draw(self, key: PRNGKeyArray, count: int) -> Float[Array, "count 3"]:
        return self.quantiles(jax.random.uniform(key, (count, 3), minval=1e-7))

    def episode(self, parameters: Float[Array, " 3"], key: PRNGKeyArray, context: int, targets: int) -> Episode:
        """Noisy readings of one task at random x, with all three parameters as its knowledge."""
        x_key, noise_key = jax.random.split(key)
        shape = (context + targets, 1)
        x = jax.random.uniform(x_key, shape, minval=X_RANGE[0], maxval=X_RANGE[1])
        y = curve(parameters, x) + self.noise * jax.random.normal(noise_key, shape)
        points = Points(x, y, jnp.ones(shape, bool))
        return Episode(points[:context], points[context:], Knowledge(parameters, jnp.ones(3, bool), SCHEMA))

    @functools.partial(jax.jit, static_argnums=(3, 4))
    def episodes(self, parameters: Float[Array, "tasks 3"], key: PRNGKeyArray, context: int, targets: int) -> Episode:
        keys = jax.random.split(key, len(parameters))
        return jax.vmap(lambda p, k: self.episode(p, k, context, targets))(parameters, keys)


@dataclasses.dataclass(frozen=True)
class SinusoidFamily:
    """Where training and test tasks come from, what training may reveal, and what evaluation reveals."""

    train: SinusoidPrior
    test: SinusoidPrior
    masking: Masking
    patterns: dict[str, tuple[str, ...]]
    layout: Layout = LAYOUT


def sinusoids(shift: Shift = "none") -> SinusoidFamily:
    """The INP paper's family of tasks, y = a x + sin(b x) + c + noise. Training hides all knowledge 30% of the time.

    Args:
        shift: "none" for section 5.1.1 of the paper. "ood_b" for section 5.1.2, where b is higher in the test tasks.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> episodes = family.test.episodes(family.test.draw(key, 2), key, 3, 4)
        >>> family.layout.schema.names, episodes.context.x.shape, episodes.targets.y.shape
        (('a', 'b', 'c'), (2, 3, 1), (2, 4, 1))
    """
    check_choice("shift", shift, get_args(Shift))

    def prior(b: dist.Distribution) -> SinusoidPrior:
        return SinusoidPrior(dist.Uniform(-1.0, 1.0), b, dist.Uniform(-1.0, 1.0))

    if shift == "ood_b":
        hide = compose(reveal("b"), drop_all(0.3))
        train, test = prior(dist.Normal(2.0, 1.0)), prior(dist.Normal(3.0, 1.0))
        return SinusoidFamily(train, test, hide, {"none": (), "b": ("b",)})
    hide = compose(reveal_some([1, 2]), drop_all(0.3))
    patterns = {"none": ()} | {name: tuple(name) for name in ("a", "b", "c", "ab", "bc", "ac")}
    return SinusoidFamily(prior(dist.Uniform(0.0, 6.0)), prior(dist.Uniform(0.0, 6.0)), hide, patterns)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class SinusoidSampler:
    """Called with a key, it gives a batch of training episodes, with new x and noise each time.

    Args:
        prior: The prior on (a, b, c), and the noise level.
        tasks: Rows of (a, b, c) to draw tasks from. With None, each task is a fresh draw from the prior.
        masking: How each episode's knowledge is hidden.
        batch: The number of episodes.
        context: An episode has from 0 to this many context points.
        targets: The number of targets.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family = inp.sinusoids()
        >>> sampler = inp.SinusoidSampler(family.train, None, family.masking, batch=2, targets=5)
        >>> jax.eval_shape(sampler, jax.random.key(0)).targets.y.shape
        (2, 5, 1)
    """

    prior: SinusoidPrior
    tasks: Float[Array, "tasks 3"] | None
    masking: Masking = dataclasses.field(metadata={"static": True})
    batch: int = dataclasses.field(default=64, metadata={"static": True})
    context: int = dataclasses.field(default=10, metadata={"static": True})
    targets: int = dataclasses.field(default=100, metadata={"static": True})

    def __call__(self, key: PRNGKeyArray) -> Episode:
        return jax.vmap(self._episode)(jax.random.split(key, self.batch))

    def _episode(self, key: PRNGKeyArray) -> Episode:
        task_key, points_key, size_key, mask_key = jax.random.split(key, 4)
        parameters = self.prior.draw(task_key, 1)[0] if self.tasks is None else jax.random.choice(task_key, self.tasks)
        full = self.prior.episode(parameters, points_key, self.context, self.targets)
        n = jax.random.randint(size_key, (), 0, self.context + 1)
        return Episode(full.context.first(n), full.targets, self.masking(mask_key, full.knowledge))
