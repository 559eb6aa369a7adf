"""Prototypes, their augmentation, and the networks that learn them."""

import json

import jax
import numpy as np
import pytest
import synthetic_data
from flax import nnx
from PIL import Image
from scipy import ndimage, signal

import informed_np as inp
from conftest import ENCODERS
from informed_np.experiments.pretrain.resnet import read_resnet18, resnet18
from informed_np.experiments.pretrain.setup import Joined
from informed_np.nn.convolution import Convolution
from informed_np.pretraining.labelled import Batches, Labelled
from informed_np.pretraining.supervised import outputs_of
from informed_np.pretraining.warps import resample

KEY, RNG = jax.random.key(0), np.random.default_rng(0)
IMAGE = RNG.random((12, 16, 2), np.float32)


def test_a_stroke_has_its_area_and_its_position():
    images, labels = inp.prototypes.from_graphs([([(0.2, 0.3), (0.7, 0.3)], [(0, 1)]), inp.prototypes.DIGITS[8]], 100)
    assert images[0].mean() == pytest.approx(0.5 * 0.1 + np.pi * 0.05**2, rel=0.01)
    assert ndimage.center_of_mass(images[0, ..., 0]) == pytest.approx((29.5, 44.5), abs=0.01)
    assert labels.tolist() == [0, 1]


def test_each_digit_is_one_piece_with_its_holes():
    ink = inp.prototypes.from_graphs(inp.prototypes.DIGITS).x[..., 0] > 0.5
    assert [ndimage.label(digit)[1] for digit in ink] == [1] * 10
    assert [ndimage.label(~digit)[1] - 1 for digit in ink] == [1, 0, 0, 0, 0, 0, 1, 0, 2, 1]


def test_templates_keep_their_order_on_the_background(tmp_path):
    Image.new("RGBA", (9, 5), "red").save(tmp_path / "b.png")
    Image.new("RGBA", (9, 5)).save(tmp_path / "a.png")
    images = inp.prototypes.from_templates([tmp_path / "b.png", tmp_path / "a.png"], 8, margin=0.25, background=0.2).x
    expected = np.full((2, 8, 8, 3), 0.2)
    expected[0, 2:6, 2:6] = [1, 0, 0]
    np.testing.assert_allclose(images, expected, atol=1e-6)


def test_an_equation_becomes_its_points():
    x, y = inp.prototypes.from_equation(lambda t: t**2, [1, 2, 3])
    assert (x.tolist(), y.tolist()) == ([[1], [2], [3]], [[1], [4], [9]])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda p: p.from_graphs([]), "no graphs"),
        (lambda p: p.from_graphs([([(0, 0), (5, 1)], [(0, 1)])]), "not within 0 to 1"),
        (lambda p: p.from_graphs([([(0, 0), (1, 1)], [(0, 2)])]), "names node 2"),
        (lambda p: p.from_graphs([[(0, 0), (1, 1)]]), "must be .nodes, edges"),
        (lambda p: p.from_templates("signs"), "list of files"),
        (lambda p: p.from_templates(["absent.png"]), "no file or folder absent.png"),
        (lambda p: p.from_equation(lambda t: 1.0, [1, 2]), "Each needs a value"),
        (lambda p: p.from_equation(lambda t: np.where(t > 1, np.nan, t), [1, 2]), "not finite at x = 2"),
        (lambda p: inp.Warp(scale=(0.9, 1.1)), "one number"),
        (lambda p: p.from_equation(float, [1, 2]), "an array of x"),
        (lambda p: inp.Warp(scale=2), "scale must be from 0 to 0.9"),
    ],
)
def test_bad_knowledge_is_named(make, words):
    with pytest.raises(inp.InputError, match=words):
        make(inp.prototypes)


@pytest.mark.parametrize("seed", range(3))
def test_a_warp_is_pillows_perspective_transform(seed):
    warp = inp.Warp(rotation=20, scale=0.2, stretch=0.2, shear=0.3, shift=0.1, perspective=0.3)
    matrix = np.asarray(warp.matrix(jax.random.key(seed), 12 / 16), float)
    to_pixels = np.array([[8, 0, 8], [0, 8, 6], [0, 0, 1]])
    in_pixels = to_pixels @ matrix @ np.linalg.inv(to_pixels)
    options = (
        (16, 12),
        Image.Transform.PERSPECTIVE,
        (in_pixels / in_pixels[2, 2]).ravel()[:8],
        Image.Resampling.BILINEAR,
    )
    expected = np.asarray(Image.fromarray(IMAGE[..., 0]).transform(*options, fillcolor=-1))
    inside = expected >= 0
    assert inside.mean() > 0.5
    np.testing.assert_allclose(resample(IMAGE, matrix)[..., 0][inside], expected[inside], atol=1e-4)


def test_no_warp_changes_nothing_and_an_affine_one_has_no_perspective():
    np.testing.assert_allclose(inp.Warp(rotation=0, scale=0, shift=0)(KEY, IMAGE), IMAGE, atol=1e-5)
    assert inp.Warp(shear=0.5).matrix(KEY)[2].tolist() == [0, 0, 1]


def test_a_camera_does_not_depend_on_the_scale_of_the_pixels(unrounded):
    image, camera = RNG.random((16, 16, 3), np.float32), jax.jit(inp.Camera().__call__)
    np.testing.assert_allclose(camera(KEY, 255 * image) / 255, camera(KEY, image), atol=1e-4)
    assert np.isfinite(camera(KEY, 0 * image)).all()
    with pytest.raises(inp.InputError, match="square colour image"):
        camera(KEY, image[..., :1])


def test_each_example_has_just_so_many_versions_and_one_is_itself():
    examples = Labelled(np.array([[0.0], [10.0]]), np.arange(2))
    batches = Batches(examples, 200, lambda key, x: x + jax.random.uniform(key), 4)
    x, y = (np.concatenate(part) for part in zip(batches(KEY), batches(jax.random.key(1)), strict=True))
    assert (len(np.unique(x)), {0, 10} <= set(x.ravel())) == (8, True)
    assert (x[:, 0] // 10 == y).all()
    assert (Joined(batches, batches)(KEY).x[:200] == x[:200]).all()


@pytest.mark.parametrize(("side", "size", "stride"), [(7, 3, 1), (8, 5, 2), (2, 3, 2), (1, 3, 1)])
def test_a_convolution_is_scipys_correlation(side, size, stride, unrounded):
    layer, kernel = Convolution(side, (2, 1), size, nnx.Rngs(0), stride=stride), RNG.normal(size=(size, size, 2))
    layer.kernel[...] = kernel[slice(*layer.taps), slice(*layer.taps), :, None]
    image = RNG.normal(size=(side, side, 2))
    expected = signal.correlate(np.pad(image, [(size // 2,) * 2] * 2 + [(0, 0)]), kernel, "valid")[::stride, ::stride]
    np.testing.assert_allclose(layer(image[None])[0], expected, atol=1e-4)
    padded = np.pad(image, [(layer.padding,) * 2] * 2 + [(0, 0)])[None].astype(np.float32)
    np.testing.assert_allclose(layer._natively(padded, layer.kernel[...])[0], expected, atol=1e-4)


def test_the_networks_have_their_published_shapes():
    lenet, alexnet = (nnx.eval_shape(lambda make=make: make(10, nnx.Rngs(0))) for make in (inp.lenet5, inp.alexnet))
    assert sum(leaf.size for leaf in jax.tree.leaves(lenet)) == 61_706
    assert len(alexnet.layers) == 8


@pytest.mark.slow
def test_resnet_gives_pytorchs_logits(tmp_path):
    weights = read_resnet18(synthetic_data.write_resnet(tmp_path / "resnet")).weights
    for side, expected in json.loads((ENCODERS / "resnet_pytorch.json").read_text()).items():
        network = resnet18(int(side), 7, nnx.Rngs(0), weights)
        found = jax.jit(outputs_of)(network, synthetic_data.resnet_images(int(side)))
        np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(("config", "words"), [("resnet50", "Valid values: resnet18"), ("resnet18", "damaged")])
def test_another_network_is_refused(config, words, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"architecture": config}))
    (tmp_path / "model.safetensors").write_bytes((ENCODERS / "bert/model.safetensors").read_bytes())
    with pytest.raises(inp.InputError, match=words):
        read_resnet18(tmp_path)
