"""Small stand-ins for the published data sets and weights, in their publishers' formats."""

import gzip
import json

import numpy as np
import pandas as pd
import safetensors.numpy
from PIL import Image, ImageDraw

import informed_np as inp

SIGNS = ("red", "blue", "yellow")


def digits(count, rng):
    """The prototypes, shifted and with noise."""
    labels, drawn = np.arange(count) % 10, inp.prototypes.from_graphs(inp.prototypes.DIGITS).x[..., 0]
    images = np.stack([np.roll(drawn[label], rng.integers(-2, 3, 2), (0, 1)) for label in labels])
    return (200 * images + rng.integers(50, size=images.shape)).astype(np.uint8), labels.astype(np.uint8)


def write_digits(root, rng):
    (root / "mnist").mkdir()
    for split, count in (("train", 200), ("t10k", 60)):
        for part, values in zip(("images", "labels"), digits(count, rng), strict=True):
            header = np.array([0x800 + values.ndim, *values.shape], ">u4").tobytes()
            path = root / f"mnist/{split}-{part}-idx{values.ndim}-ubyte.gz"
            path.write_bytes(gzip.compress(header + values.tobytes()))
    (root / "usps").mkdir()
    images, labels = digits(60, rng)
    np.savetxt(root / "usps/zip.test.gz", np.c_[labels, images[:, 6:22, 6:22].reshape(60, -1) / 127.5 - 1], "%.3f")


def write_signs(root, rng):
    """Three signs, with 10, 20 and 30 tracks of two frames."""
    rows = {"Meta": [], "Train": [], "Test": []}
    for label, colour in enumerate(SIGNS):
        template = Image.new("RGBA", (40, 36))
        ImageDraw.Draw(template).ellipse((0, 0, 39, 35), colour)
        names = [f"Train/{label}/{label:05}_{t:05}_{f:05}.png" for t in range(10 * label + 10) for f in (0, 1)]
        for name in [f"Meta/{label}.png", *names, *(f"Test/{label}{n:04}.png" for n in range(4))]:
            photo = Image.fromarray(rng.integers(256, size=(48, 50, 3), dtype=np.uint8))
            photo.paste(template, (5, 6), template)
            (root / "gtsrb" / name).parent.mkdir(parents=True, exist_ok=True)
            (template if name.startswith("Meta") else photo).save(root / "gtsrb" / name)
            rows[name.split("/")[0]].append({"Width": 50, "ClassId": label, "Path": name})
    for part, own in rows.items():
        pd.DataFrame(own[::-1]).to_csv(root / f"gtsrb/{part}.csv", index=False)


def write_co2(root, rng):
    year, month = np.divmod(np.arange(12 * 1958 + 2, 12 * 2025 + 4), 12)
    t = year + (month + 0.5) / 12 - 1958
    ppm = 315 + 0.8 * t + 0.012 * t**2 + 3 * np.sin(2 * np.pi * t) + rng.normal(0, 0.2, len(t))
    (root / "co2").mkdir()
    table = np.c_[year, month + 1, t + 1958, ppm, ppm, -np.ones((len(t), 3))]
    np.savetxt(root / "co2/co2_mm_mlo.txt", table, " %d %4d %11.4f %9.2f %9.2f %d %.2f %.2f", header="Made up\n1958 on")


def resnet_weights():
    """Random, under timm's names."""
    rng, weights = np.random.default_rng(0), {}

    def add(convolution, norm, shape):
        weights[f"{convolution}.weight"] = rng.standard_normal(shape, np.float32) / np.prod(shape[1:]) ** 0.5
        for part, low in {"weight": 0.5, "bias": -0.3, "running_mean": -0.5, "running_var": 0.5}.items():
            weights[f"{norm}.{part}"] = rng.uniform(low, low + 1, shape[0])

    add("conv1", "bn1", (64, 3, 7, 7))
    for stage, (before, width) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        for block, n in np.ndindex(2, 2):
            name, inputs = f"layer{stage}.{block}", width if block or n else before
            add(f"{name}.conv{n + 1}", f"{name}.bn{n + 1}", (width, inputs, 3, 3))
        if stage > 1:
            add(f"layer{stage}.0.downsample.0", f"layer{stage}.0.downsample.1", (width, before, 1, 1))
    weights |= {"fc.weight": rng.normal(0, 0.05, (7, 512)), "fc.bias": rng.normal(size=7)}
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def resnet_images(side):
    return np.random.default_rng(side).standard_normal((2, side, side, 3), np.float32)


def write_resnet(folder):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"architecture": "resnet18"}))
    safetensors.numpy.save_file(resnet_weights(), folder / "model.safetensors")
    return folder
