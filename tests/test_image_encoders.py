import json
import shutil

import jax
import numpy as np
import pytest
from PIL import Image, ImageOps

import informed_np as inp
from conftest import ENCODERS
from informed_np.nn.pretrained import image_text
from informed_np.nn.pretrained.image_text import ImageTextEncoder
from informed_np.nn.pretrained.photos import Photo, embed_photos, find_photos

RNG = np.random.default_rng(0)
PICTURE = Image.fromarray(RNG.integers(256, size=(3, 4, 3), dtype=np.uint8)).resize((32, 24), Image.Resampling.NEAREST)


def saved(image, path, **options):
    image.save(path, **options)
    return Photo(path.name, path)


@pytest.mark.parametrize("name", ["clip", "siglip"])
def test_both_encoders_match_pytorchs(name):
    encoders, expected = ImageTextEncoder(ENCODERS / name), json.loads((ENCODERS / name / "pytorch.json").read_text())
    run = jax.jit(lambda encoder, batch: jax.vmap(encoder)(batch))
    pixels = encoders.pixels([Image.fromarray(np.uint8(image)) for image in expected["images"]])
    np.testing.assert_allclose(run(encoders.image_encoder, pixels), expected["seen"], atol=1e-4)
    np.testing.assert_allclose(
        run(encoders.text_encoder, encoders.tokenize(expected["texts"])), expected["read"], atol=1e-4
    )
    assert encoders.scale == pytest.approx(np.exp(3))


def test_a_photo_is_embedded_once_whatever_its_name_and_an_interrupt_loses_one_batch(monkeypatch, tmp_path):
    monkeypatch.setenv("INFORMED_NP_CACHE", str(tmp_path))
    photos = [saved(PICTURE.rotate(10 * n), tmp_path / f"{n}.png") for n in range(12)]
    embed, calls = image_text._unit_vectors, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return embed(*arguments)

    monkeypatch.setattr(image_text, "_unit_vectors", interrupted)
    with pytest.raises(KeyboardInterrupt):
        embed_photos(photos, ImageTextEncoder(ENCODERS / "clip"))
    vectors = embed_photos(photos, ImageTextEncoder(ENCODERS / "clip"))
    copy = ImageTextEncoder(shutil.copytree(ENCODERS / "clip", tmp_path / "copy"))
    np.testing.assert_array_equal(embed_photos([Photo("other", photos[3].source.read_bytes())], copy), vectors[3:4])
    assert len(calls) == 3

    assert not np.allclose(embed_photos([saved(PICTURE.rotate(5), photos[3].source)], copy), vectors[3], atol=1e-3)
    settings = tmp_path / "copy" / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"image_mean": [0, 0, 0]}))
    assert not np.allclose(embed_photos(photos[:1], ImageTextEncoder(tmp_path / "copy")), vectors[0], atol=1e-3)


def test_a_long_text_warns_and_a_wrong_encoder_is_named():
    with pytest.warns(inp.InputWarning, match="reads 48 tokens"):
        ImageTextEncoder(ENCODERS / "siglip").embed_texts(["red bird " * 50])
    with pytest.raises(inp.InputError, match=r"'bert' in the pretrained encoder .* clip, siglip"):
        ImageTextEncoder(ENCODERS / "bert")


def test_images_open_as_they_look(tmp_path):
    def check(image, name, expected, tolerance=0, **options):
        opened = saved(image, tmp_path / name, **options).open()
        assert (opened.mode, opened.size) == ("RGB", expected.size)
        assert np.abs(np.int16(opened) - np.int16(expected.convert("RGB"))).mean() <= tolerance

    grey, turned = ImageOps.autocontrast(PICTURE.convert("L")), Image.Exif()
    turned[0x0112] = 6
    check(grey, "grey.png", grey)
    check(Image.fromarray(np.uint16(grey) * 16), "twelve_bits.tif", grey)
    check(PICTURE.convert("CMYK"), "print.JPG", PICTURE, 2, quality=100)
    check(PICTURE.rotate(90, expand=True), "phone.jpg", PICTURE, 2, quality=100, subsampling=0, exif=turned)
    check(PICTURE, "really_png.jpg", PICTURE, format="PNG")
    clear, white = PICTURE.convert("RGBA"), PICTURE.copy()
    clear.paste((9, 9, 9, 0), (0, 0, 8, 8))
    white.paste("white", (0, 0, 8, 8))
    for name in ("clear.png", "clear.gif", "clear.webp"):
        check(clear, name, white, lossless=True)


def test_a_bad_image_is_named(tmp_path):
    whole = saved(PICTURE, tmp_path / "whole.jpg").source.read_bytes()
    for photo, message in [
        (Photo("empty.jpg", b""), "empty.jpg is damaged"),
        (Photo("cut.jpg", whole[:-200]), "cut.jpg can't be read"),
        (saved(Image.new("1", (10_000, 9000)), tmp_path / "huge.png"), "pixels in huge.png"),
        (saved(Image.new("1", (20_000, 20_000)), tmp_path / "vast.png"), "pixels in vast.png"),
        (saved(Image.new("L", (5000, 1)), tmp_path / "line.png"), "line.png is 5000 × 1"),
        (Photo("gone.png", tmp_path / "gone.png"), "gone.png can't be read"),
    ]:
        with pytest.raises(inp.InputError, match=message):
            photo.open()


def test_a_folder_gives_its_images_and_no_litter(tmp_path):
    for name in ("B.JPG", "trip/a.png", ".DS_Store", "._B.JPG", "Thumbs.db", "__MACOSX/c.jpg", "d.HEIC"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "trip" / "back").symlink_to(tmp_path)
    with pytest.warns(inp.InputWarning, match=r"Skipped[^']*'[^']*d.HEIC'\.$"):
        assert [photo.source for photo in find_photos(tmp_path)] == [tmp_path / "B.JPG", tmp_path / "trip/a.png"]
