"""timm's ResNet-18 weights in transformers' PyTorch ResNet, as the truth to hold the Flax one against."""

import re
from collections.abc import Mapping

import numpy as np
import torch
import transformers

_RENAMED = {
    r"^conv1": "resnet.embedder.embedder.convolution",
    r"^bn1": "resnet.embedder.embedder.normalization",
    r"^layer(\d)": lambda match: f"resnet.encoder.stages.{int(match[1]) - 1}.layers",
    r"conv(\d)": lambda match: f"layer.{int(match[1]) - 1}.convolution",
    r"bn(\d)": lambda match: f"layer.{int(match[1]) - 1}.normalization",
    r"downsample\.0": "shortcut.convolution",
    r"downsample\.1": "shortcut.normalization",
    r"^fc": "classifier.1",
}


def logits(weights: Mapping[str, np.ndarray], images: np.ndarray) -> np.ndarray:
    sizes = {"depths": [2] * 4, "hidden_sizes": [64, 128, 256, 512], "num_labels": len(weights["fc.bias"])}
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(layer_type="basic", **sizes)).eval()
    state = {}
    for name, weight in weights.items():
        for old, new in _RENAMED.items():
            name = re.sub(old, new, name)
        state[name] = torch.tensor(weight)
    model.load_state_dict(state)
    with torch.no_grad():
        return model(torch.tensor(images).permute(0, 3, 1, 2)).logits.numpy()
