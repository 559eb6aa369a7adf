"""The largest difference between each pretrained encoder's output in Flax and PyTorch's, on a padded batch.

python benchmarks/encoder_parity.py [--encoders NAME ...]
"""

import jax
import numpy as np
import torch
import torch_resnet
import transformers
from benchmark import Benchmark
from flax import nnx
from PIL import Image

from informed_np.core.choices import DEFAULT_IMAGE_ENCODER, DEFAULT_TEXT_ENCODER
from informed_np.experiments.pretrain.recipes import RESNET_WEIGHTS
from informed_np.experiments.pretrain.resnet import read_resnet18, resnet18
from informed_np.experiments.weather.recipes import PAPER_ENCODER
from informed_np.nn.pretrained.clip import ARCHITECTURES
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.loading import load_tower

ENCODERS = [DEFAULT_TEXT_ENCODER, "google-bert/bert-base-uncased", PAPER_ENCODER, DEFAULT_IMAGE_ENCODER, RESNET_WEIGHTS]
TEXTS = [
    "Cold.",
    "A frosty −5.5°C at 2am, then 3-5 degrees by noon.",
    "Über 1,200 riders came, though it rained from dawn until well after the last café had closed. " * 8,
]


def text_difference(source: str) -> float:
    ours = load_tower(source)
    tokens = ours.tokenize(TEXTS)
    states = jax.jit(lambda encoder, *batch: jax.vmap(encoder)(*batch))(ours.tower, tokens.ids, tokens.mask)
    batch = transformers.AutoTokenizer.from_pretrained(source)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        expected = transformers.AutoModel.from_pretrained(source).eval()(**batch).last_hidden_state.numpy()
    return float(np.abs(states - expected)[tokens.mask].max())


def image_text_differences(source: str) -> tuple[float, float]:
    """Of the embeddings of images and of texts, before they are scaled to unit length."""
    ours, theirs = ImageTextEncoder(source), transformers.AutoModel.from_pretrained(source).eval()
    rng = np.random.default_rng(0)
    images = [Image.fromarray(rng.integers(256, size=(n, n, 3), dtype=np.uint8)).resize((300, 200)) for n in (3, 9, 90)]
    pixels, tokens = ours.pixels(images), ours.tokenize(TEXTS[:2])
    with torch.no_grad():
        seen = theirs.get_image_features(torch.tensor(pixels)).pooler_output.numpy()
        read = theirs.get_text_features(torch.tensor(tokens)).pooler_output.numpy()
    run = jax.jit(lambda encoder, batch: jax.vmap(encoder)(batch))
    return np.abs(run(ours.image_encoder, pixels) - seen).max(), np.abs(run(ours.text_encoder, tokens) - read).max()


def resnet_difference(side: int) -> float:
    """Of ImageNet's thousand logits."""
    weights, images = read_resnet18(RESNET_WEIGHTS).weights, np.random.default_rng(0).normal(size=(3, side, side, 3))
    ours, images = resnet18(side, 1000, nnx.Rngs(0), weights), images.astype(np.float32)
    ours.eval()
    return np.abs(jax.jit(lambda network: network(images))(ours) - torch_resnet.logits(weights, images)).max()


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--encoders", nargs="+", default=ENCODERS)
    transformers.logging.set_verbosity_error()
    for source in benchmark.parse().encoders:
        if source == RESNET_WEIGHTS:
            largest = max(resnet_difference(32), resnet_difference(224))
        elif transformers.AutoConfig.from_pretrained(source).model_type in ARCHITECTURES:
            largest = max(image_text_differences(source))
        else:
            largest = text_difference(source)
        benchmark.add("largest_difference", largest, encoder=source)
    benchmark.save(f"PyTorch {torch.__version__}")


if __name__ == "__main__":
    main()
