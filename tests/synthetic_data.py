"""Small stand-ins for the published data sets and weights, in their publishers' formats."""

import gzip
import json

import numpy as np
import pandas as pd
import safetensors.numpy
from PIL import Image, ImageDraw

import informed_np as inp

SIGNS = ("red", "blue", "yellow")
BIRDS = [f"{n + 1:03}.Painted_{'abcdefg'[n % 7]}{'abcdefg'[n // 7]}ling" for n in range(42)]
BIRD_ATTRIBUTES = "CUB_200_2011/attributes/class_attribute_labels_continuous.txt"
WEATHER_NOISE = 0.5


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
    for part, listed in rows.items():
        pd.DataFrame(listed[::-1]).to_csv(root / f"gtsrb/{part}.csv", index=False)


def write_co2(root, rng):
    year, month = np.divmod(np.arange(12 * 1958 + 2, 12 * 2025 + 4), 12)
    t = year + (month + 0.5) / 12 - 1958
    ppm = 315 + 0.8 * t + 0.012 * t**2 + 3 * np.sin(2 * np.pi * t) + rng.normal(0, 0.2, len(t))
    (root / "co2").mkdir()
    table = np.c_[year, month + 1, t + 1958, ppm, ppm, -np.ones((len(t), 3))]
    np.savetxt(root / "co2/co2_mm_mlo.txt", table, " %d %4d %11.4f %9.2f %9.2f %d %.2f %.2f", header="Synthetic\n1958-")


def write_weather(root, rng):
    """28 days, each a level, a bump at noon and noise."""
    (folder := root / "temperatures").mkdir()
    days, hours = pd.Index(20210101.0 + np.arange(28), name="LST_DATE"), np.arange(288) / 12
    y = (rng.normal(0, 8, (28, 1)) + 2 * np.sin(np.pi * hours / 24) + rng.normal(0, WEATHER_NOISE, (28, 288))).round(1)
    tables = {
        "": pd.DataFrame(y, days, [100.0 * (n // 12) + 5 * (n % 12) for n in range(288)]),
        "_knowledge": pd.DataFrame({"min": y.min(axis=1), "max": y.max(axis=1), "month": 1}, days),
        "_gpt_descriptions": pd.DataFrame({"description": [f"$_<b> {day.mean():.1f}°C all day$" for day in y]}, days),
        "_splits": pd.DataFrame({"split": ["train"] * 16 + ["val", "test"] * 6}, days)[::-1],
    }
    for suffix, table in tables.items():
        table.to_csv(folder / f"2021-2022_AK{suffix}.csv")


def write_birds(root, rng):
    """A class is a colour, which is also its attributes. The last two have no photos."""
    cub, colours, labels = root / "CUB_200_2011", rng.uniform(30, 225, (len(BIRDS), 3)), {}
    for label, name in enumerate(BIRDS[:40]):
        (cub / "images" / name).mkdir(parents=True)
        (root / "text" / name).mkdir(parents=True)
        for n in range(12 + label % 2):
            photo = Image.fromarray(np.uint8(colours[label] + rng.uniform(-25, 25, (8, 8, 3))))
            photo.save(cub / "images" / name / f"{n}.jpg")
            labels[f"{name}/{n}.jpg"] = label + 1
        for n in range(2):
            captions = f"a {name[12:]} in photo {n}\r\nsize\ufffd{label}\r\n"
            (root / "text" / name / f"{n}.txt").write_text(captions, "utf-8")
    for name, lines in {"classes": BIRDS, "images": labels, "image_class_labels": labels.values()}.items():
        (cub / f"{name}.txt").write_text("".join(f"{n + 1} {line}\r\n" for n, line in enumerate(lines)))
    (cub / "attributes").mkdir()
    np.savetxt(root / BIRD_ATTRIBUTES, colours / 2.55)
    table = pd.DataFrame({"class_name": BIRDS, "description": [f"red {red:.0f}" for red in colours[:, 0]]})
    table.to_csv(root / "descriptions.csv", index=False)
    table.assign(split=np.resize(["train", "val", "test", "train"], 42)).to_csv(root / "splits.csv", index=False)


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
