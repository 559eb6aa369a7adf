"""The largest difference between each Flax tower's hidden states and PyTorch's, on a padded batch.

python benchmarks/tower_parity.py [TOWER ...]
"""

import argparse

import jax
import machine
import numpy as np
import torch
import transformers

from informed_np.nn.pretrained.loading import load_tower

TOWERS = ["sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased", "FacebookAI/roberta-base"]
TEXTS = [
    "Cold.",
    "A frosty −5.5°C at 2am, then 3-5 degrees by noon.",
    "Über 1,200 riders came, though it rained from dawn until well after the last café had closed. " * 8,
]


def difference(source: str) -> float:
    ours = load_tower(source)
    tokens = ours.tokenize(TEXTS)
    states = jax.jit(lambda tower, *batch: jax.vmap(tower)(*batch))(ours.tower, tokens.ids, tokens.mask)
    batch = transformers.AutoTokenizer.from_pretrained(source)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        expected = transformers.AutoModel.from_pretrained(source).eval()(**batch).last_hidden_state.numpy()
    return float(np.abs(states - expected)[tokens.mask].max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("towers", nargs="*", default=TOWERS)
    towers = parser.parse_args().towers
    transformers.logging.set_verbosity_error()
    print(machine.describe())
    for source in towers:
        print(f"{source}: {difference(source):.1e}")


if __name__ == "__main__":
    main()
