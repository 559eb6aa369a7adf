"""The attentive neural process of Kim et al. (ICLR 2019), informed."""

from typing import Any, ClassVar

from flax import nnx
from jaxtyping import Array, Float

from informed_np.core import limits
from informed_np.core.episode import Layout, Points
from informed_np.models.latent import LatentNP
from informed_np.nn.attention import TargetAttention


class AttentiveNP(LatentNP):
    """`LatentNP` with a second path to the decoder, on which each target attends to the context points.

    Knowledge enters both paths. Only the targets are reconstructed in training: attention could copy a context point,
    and would learn that a reading at the same x has no noise.
    """

    reconstructs_context: ClassVar[bool] = False
    most_context: ClassVar[int] = limits.DENSE_POINTS
    samples_well: ClassVar[bool] = False  # Attention leaves z little to say, so its curves are nearly all the same.

    def __init__(self, layout: Layout, rngs: nnx.Rngs, *, width: int = 64, draws: int = 32, **options: Any) -> None:
        super().__init__(layout, rngs, width=width, draws=draws, **options)
        self.attention = TargetAttention(layout, width, rngs)

    def target_features(
        self, context: Points, code: Float[Array, " width"], x: Float[Array, "targets inputs"]
    ) -> Float[Array, "targets width"]:
        return super().target_features(context, code, x) + self.attention(context, code, x)
