"""The attentive neural process of Kim et al. (ICLR 2019), conditioned on knowledge."""

from typing import Any, ClassVar

from flax import nnx
from jaxtyping import Array, Float

from informed_np.core import limits
from informed_np.core.episode import Layout, Points
from informed_np.models.latent import LatentNP
from informed_np.nn.attention import TargetAttention


class AttentiveNP(LatentNP):
    """`LatentNP` plus a deterministic path, on which each target attends to the context (Kim et al., 2019).

    Knowledge enters both paths. Only the targets are reconstructed in training: attention could copy a context point,
    and would learn that a reading at the same x has no noise.

    Args:
        layout: The tasks' knowledge fields and numbers of x and y columns.
        rngs: For the initial weights.
        width: The size of z and of the hidden layers, a multiple of 4.
        draws: The number of samples of z in a prediction.
        **options: The other arguments of `LatentNP`.

    Examples:
        >>> import jax
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("slope"))
        >>> context, knowledge = inp.Points.of([0.0], [0.3]), inp.Knowledge.of(layout.schema, {"slope": 1.0})
        >>> def predict(key, x):
        ...     model = inp.AttentiveNP(layout, nnx.Rngs(key), width=4, draws=2)
        ...     return model.marginals(model.condition(context, knowledge, key), x).mean()
        >>> jax.eval_shape(predict, jax.random.key(0), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    reconstructs_context: ClassVar[bool] = False
    most_context: ClassVar[int] = limits.DENSE_POINTS
    samples_well: ClassVar[bool] = False  # With attention z carries little, so sampled curves barely differ.

    def __init__(self, layout: Layout, rngs: nnx.Rngs, *, width: int = 64, draws: int = 32, **options: Any) -> None:
        super().__init__(layout, rngs, width=width, draws=draws, **options)
        self.attention = TargetAttention(layout, width, rngs)

    def target_features(
        self, context: Points, code: Float[Array, " width"], x: Float[Array, "targets inputs"]
    ) -> Float[Array, "targets width"]:
        return super().target_features(context, code, x) + self.attention(context, code, x)
