"""The paper's INP in PyTorch, batched, with the same sizes, initial weights, episodes and loss as `inp`."""

import math

import torch
from torch import Tensor, nn
from torch.distributions import Normal, kl_divergence
from torch_device import DEVICE, clock

WIDTH = 128
CENTRE, SCALE = torch.tensor([[0.0, 2.5, 0.0], [0.6, 1.0, 0.6]], device=DEVICE)


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in zip(sizes, sizes[1:], strict=False):  # noqa: RUF007
        layer = nn.Linear(inputs, outputs)
        nn.init.kaiming_uniform_(layer.weight, nonlinearity="linear")
        nn.init.zeros_(layer.bias)
        layers += [layer, nn.GELU()]
    return nn.Sequential(*layers[:-1])


class INP(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.point_encoder = mlp(2, WIDTH, WIDTH, WIDTH)
        self.field_encoder, self.knowledge_encoder = mlp(6, WIDTH, WIDTH), mlp(WIDTH, WIDTH, WIDTH)
        self.aggregator = mlp(WIDTH, WIDTH, 2 * WIDTH)
        self.decoder = mlp(1 + WIDTH, WIDTH, WIDTH, WIDTH, 2)
        with torch.no_grad():
            self.decoder[0].weight[:, 0].uniform_(-2 * 3**0.5, 2 * 3**0.5)
            self.decoder[0].weight[:, 1:] *= 0.5
            self.decoder[0].bias.copy_(torch.linspace(-4, 4, WIDTH))

    def knowledge(self, values: Tensor, known: Tensor) -> Tensor:
        names = torch.eye(3, device=DEVICE).expand(len(values), 3, 3)
        fields = torch.cat([names, torch.diag_embed((values - CENTRE) / SCALE)], -1)
        pooled = (self.field_encoder(fields) * known[..., None]).sum(1)
        return self.knowledge_encoder(pooled) * known.any(1, keepdim=True)

    def latent(self, codes: Tensor, mask: Tensor, k: Tensor) -> Normal:
        r = (mask[:, None].float() @ codes)[:, 0] / mask.sum(1, keepdim=True).clamp(min=1)
        mean, raw = self.aggregator(r + k).chunk(2, -1)
        return Normal(mean, 0.01 + 0.99 * nn.functional.softplus(raw), validate_args=False)

    def decode(self, z: Tensor, x: Tensor) -> Normal:
        shape = (*z.shape[:-1], x.shape[-1])
        inputs = torch.cat([x.expand(shape)[..., None], z[..., None, :].expand(*shape, WIDTH)], -1)
        mean, raw = self.decoder(inputs).unbind(-1)
        return Normal(mean, 0.1 + 0.9 * nn.functional.softplus(raw), validate_args=False)

    def loss(self, x: Tensor, y: Tensor, context: Tensor, real: Tensor, values: Tensor, known: Tensor) -> Tensor:
        codes, k = self.point_encoder(torch.stack([x, y], -1)), self.knowledge(values, known)
        full, prior = self.latent(codes, real, k), self.latent(codes, context, k)
        likelihood = (self.decode(full.rsample(), x).log_prob(y) * real).sum(1)
        return ((kl_divergence(full, prior).sum(1) - likelihood) / real.sum(1)).mean()

    @torch.no_grad()
    def nll(self, episodes: list[Tensor], draws: int = 128) -> float:
        """The marginal nll of (context x, y and mask, target x and y, knowledge values and flags)."""
        scores = []
        for cx, cy, mask, x, y, values, known in zip(*(part.to(DEVICE).split(4) for part in episodes), strict=True):
            latent = self.latent(self.point_encoder(torch.stack([cx, cy], -1)), mask, self.knowledge(values, known))
            scores.append(math.log(draws) - self.decode(latent.sample((draws,)), x).log_prob(y).logsumexp(0))
        return torch.cat(scores).mean().item()


class Training:
    """Adam at 1e-3 on batches of 64 tasks, each with 0 to 10 context points and 100 targets."""

    def __init__(self, tasks: Tensor) -> None:
        self.tasks, self.model = tasks.to(DEVICE), INP().to(DEVICE)
        self.optimiser = torch.optim.Adam(self.model.parameters(), 1e-3, betas=(0.9, 0.99), fused=True)

    def run(self, steps: int) -> float:
        """Take some steps, and return the seconds that they took."""
        started = clock()
        for _ in range(steps):
            self.optimiser.zero_grad()
            self.model.loss(*self._batch()).backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), 10.0)
            self.optimiser.step()
        return clock() - started

    def _batch(self) -> tuple[Tensor, ...]:
        values = self.tasks[torch.randint(len(self.tasks), (64,), device=DEVICE)]
        (a, b, c), x = values.T[..., None], 4 * torch.rand(64, 110, device=DEVICE) - 2
        y = a * x + torch.sin(b * x) + c + 0.2 * torch.randn_like(x)
        indices = torch.arange(110, device=DEVICE)
        context = indices < torch.randint(11, (64, 1), device=DEVICE)
        chosen = torch.rand_like(values).argsort(1) < torch.randint(1, 3, (64, 1), device=DEVICE)
        return x, y, context, context | (indices >= 10), values, chosen & (torch.rand_like(a) >= 0.3)
