"""The probability of every subset of a task's statements, and curves that keep to them, by multilevel splitting.

Drawing curves and discarding those that break a statement is exact, and enough for a mild one. When too few are left,
the statement is loosened until enough keep to it. Those are copied, and Markov moves part the copies again. Then it is
tightened. The shares that survive multiply to its probability (Au and Beck, 2001).

Each subset starts from the curves of the one that lacks its mildest statement, so a rare statement is met only once.
The curves are measured at one place in one loop, because each such place takes seconds to compile.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from informed_np.core import limits
from informed_np.core.batching import take
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.curves.quantities.moves import Draws, Noise, Pace, Violations, moved, plain_draws

_KEPT = 0.2  # The share of the curves that each level keeps.
_FEWEST_MOVES, _MOST_MOVES, _LAST_MOVES = 6, 18, 10  # A deeper level gets more.
_GOLDEN = (5**0.5 - 1) / 2
_FIRST_STRIDE = 0.7
_MOST_LEVELS = 40
# A statement counts as impossible once a level gains only a small share of what is left, and less than the last did.
_STALLED, _FADING = 0.02, 0.8


class Population(NamedTuple):
    """The `alive` draws stand for a set of probability exp(`log_mass`). If none is, that is an upper bound."""

    draws: Draws
    alive: Bool[Array, "*depths draws"]
    log_mass: Float[Array, "*depths"]

    def narrowed(self, kept: Bool[Array, " draws"]) -> "Population":
        share = jnp.maximum(kept.sum(), 1) / jnp.maximum(self.alive.sum(), 1)
        return Population(self.draws, kept, self.log_mass + jnp.log(share))


class Explored(NamedTuple):
    """A subset is numbered by its bits. `subset` is the one under which each of the `draws` was made."""

    log_masses: Float[Array, "*tasks subsets"]
    is_possible: Bool[Array, "*tasks subsets"]
    draws: Draws
    subset: Int[Array, "*tasks draws"]


class _Search(NamedTuple):
    """At the subset of this `number`, whose last statement is loosened to a `threshold` after so many `levels`.

    `gain` is how much the last level tightened it. `ancestors` has the finished population at each size of subset, and
    `order` the statements from the mildest.
    """

    number: Int[Array, ""]
    own: Population
    threshold: Float[Array, ""]
    gain: Float[Array, ""]
    levels: Int[Array, ""]
    ancestors: Population
    order: Int[Array, " statements"]
    found: Explored
    log_total: Float[Array, ""]

    @property
    def subset(self) -> Int[Array, ""]:
        return (_bits(self.number) << self.order).sum()

    @property
    def statement(self) -> Int[Array, ""]:
        return self.order[_bits(self.number).argmax()]

    @property
    def broken(self) -> Float[Array, " draws"]:
        """The violations of the last statement. The empty subset has none."""
        violations = jnp.where(self.number > 0, self.own.draws.violations[:, self.statement], 0)
        return jnp.where(self.own.alive, violations, jnp.inf)


def explore(
    curves: GaussianCurves,
    violations: Violations,
    statements: Int[Array, ""],
    log_factors: Float[Array, " subsets"],
    polish: Bool[Array, ""],
    noise: Noise,
) -> Explored:
    """The draws are of the mixture in which each subset has its probability times its factor.

    Some are copies of each other, unless they get a last `polish` of moves.
    """
    component, normals = plain_draws(curves, noise)
    count, subsets = len(component), 1 << statements
    everyone = jnp.ones(count, bool)

    def is_settled(search: _Search) -> Bool[Array, ""]:
        threshold = _threshold(search.broken)
        gain = search.threshold - threshold
        is_stuck = (gain <= _STALLED * threshold) & (gain <= _FADING * search.gain) & (search.levels > 1)
        is_stuck |= search.levels >= _MOST_LEVELS
        return (search.number < subsets) & ((threshold == 0) | is_stuck | ~search.own.alive.any())

    def one_round(state: tuple[_Search, Array, Array, Pace]) -> tuple[_Search, Array, Array, Pace]:
        search, allowed, steps, pace = state
        draws, pace = moved(curves, violations, search.own.draws, allowed, steps, pace, noise)
        was_last = search.number == subsets
        order = jnp.where(search.number == 0, _mildest_first(draws, statements), search.order)
        search = search._replace(own=Population(draws, everyone, search.own.log_mass), order=order)
        search = jax.lax.while_loop(is_settled, lambda search: _settled(search, log_factors), search)

        is_last, threshold = search.number == subsets, _threshold(search.broken)
        own = search.own.narrowed(search.broken <= threshold)
        copies = take(own.draws, _chosen(own.alive, everyone))
        draws = copies.where(is_last & everyone, search.found.draws).where(was_last & everyone, draws)
        loosened = _allowed(search.subset * everyone).at[:, search.statement].set(threshold)
        gain = jnp.where(search.threshold < 1e30, search.threshold - threshold, 0)
        moves = jnp.minimum(_FEWEST_MOVES + 3 * search.levels, _MOST_MOVES)
        return (
            search._replace(own=own._replace(draws=draws), threshold=threshold, gain=gain, levels=search.levels + 1),
            jnp.where(is_last, _allowed(search.found.subset), loosened),
            jnp.where(is_last, _LAST_MOVES * (polish & ~was_last), moves),
            pace._replace(stride=jnp.where(search.levels > 0, pace.stride, _FIRST_STRIDE)),
        )

    draws = Draws(component, normals, jnp.zeros((count, limits.STATEMENTS)))
    first, zero, lowest = Population(draws, everyone, jnp.zeros(())), jnp.int32(0), jnp.float32(-jnp.inf)
    ancestors = jax.tree.map(lambda a: jnp.zeros((limits.STATEMENTS + 1, *a.shape), a.dtype), first)
    found = Explored(jnp.zeros(len(log_factors)), jnp.zeros(len(log_factors), bool), draws, zero * everyone)
    search = _Search(zero, first, -lowest, -lowest, zero, ancestors, jnp.arange(limits.STATEMENTS), found, lowest)
    start = search, _allowed(found.subset), zero + 1, Pace(jnp.zeros(()), zero)
    search = jax.lax.while_loop(lambda state: state[2] > 0, one_round, start)[0]
    return search.found._replace(draws=search.own.draws)


def _settled(search: _Search, log_factors: Float[Array, " subsets"]) -> _Search:
    """Records the subset, gives it its share of the draws, and turns to the next.

    In this order of counting, a subset's parent is the latest one that had a statement fewer.
    """
    own, subset, found = search.own.narrowed(search.broken == 0), search.subset, search.found
    log_weight = jnp.where(own.alive.any(), own.log_mass + log_factors[subset], -jnp.inf)
    log_total = jnp.logaddexp(search.log_total, log_weight)
    places = jnp.arange(len(own.alive))
    replaced = (places * ((search.number + 1) * _GOLDEN % 1) + _GOLDEN) % 1 < jnp.exp(log_weight - log_total)
    found = Explored(
        found.log_masses.at[subset].set(own.log_mass),
        found.is_possible.at[subset].set(own.alive.any()),
        found.draws.where(replaced, take(own.draws, _chosen(own.alive, replaced))),
        jnp.where(replaced, subset, found.subset),
    )
    ancestors = jax.tree.map(lambda a, b: a.at[_bits(search.number).sum()].set(b), search.ancestors, own)
    parent = take(ancestors, _bits(search.number + 1).sum() - 1)
    return _Search(
        search.number + 1,
        parent,
        jnp.float32(jnp.inf),
        search.gain,
        jnp.int32(0),
        ancestors,
        search.order,
        found,
        log_total,
    )


def _threshold(broken: Float[Array, " draws"]) -> Float[Array, ""]:
    """The least violation that enough of the live draws are within, or the greatest if too few live."""
    return jnp.minimum(jnp.sort(broken)[round(_KEPT * len(broken))], 1e31)


def _mildest_first(draws: Draws, statements: Int[Array, ""]) -> Int[Array, " statements"]:
    rarity = jnp.minimum(draws.violations.min(axis=0), 1) - (draws.violations == 0).mean(axis=0)
    return jnp.argsort(jnp.where(jnp.arange(limits.STATEMENTS) < statements, rarity, jnp.inf))


def _bits(number: Int[Array, "*shape"]) -> Int[Array, "*shape statements"]:
    return (number[..., None] >> jnp.arange(limits.STATEMENTS).reshape(*[1] * number.ndim, -1)) & 1


def _allowed(subset: Int[Array, " draws"]) -> Float[Array, "draws statements"]:
    return jnp.where(_bits(subset), 0.0, jnp.float32(jnp.inf))


def _chosen(alive: Bool[Array, " draws"], wanted: Bool[Array, " draws"]) -> Int[Array, " draws"]:
    """A live draw for each place that wants one, as evenly as can be."""
    ranks = (jnp.cumsum(wanted) - 0.5) / jnp.maximum(wanted.sum(), 1)
    return jnp.minimum(jnp.searchsorted(jnp.cumsum(alive), ranks * alive.sum()), len(alive) - 1)
