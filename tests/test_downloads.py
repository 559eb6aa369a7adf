"""Each data set from a server on this machine, which has synthetic files in the publishers' layouts."""

import bz2
import functools
import hashlib
import http.server
import io
import shutil
import tarfile
import threading

import numpy as np
import pandas as pd
import pytest
import synthetic_data
from PIL import Image

import informed_np as inp
from informed_np.experiments.birds.data import read_birds
from informed_np.experiments.common.data_files import unpacked
from informed_np.experiments.common.downloads import SOURCES, Download, given_or_downloaded
from informed_np.experiments.pretrain.data import co2, digits, gtsrb
from informed_np.experiments.weather.data import read_weather


def publish_signs(kaggle, parts, served):
    """The same photos, as the publisher packs them."""
    places = {
        "Train": ("GTSRB_Final_Training_Images", "GTSRB/Final_Training/Images/{label:05}/{track}.ppm"),
        "Test": ("GTSRB_Final_Test_Images", "GTSRB/Final_Test/Images/{stem}.ppm"),
        "Meta": ("tsr-analysis-src", "resources/signs/{label}.jpg"),
    }
    for table, (archive, pattern) in places.items():
        for row in pd.read_csv(kaggle / f"{table}.csv").itertuples():
            stem = (kaggle / row.Path).stem
            path = parts / archive / pattern.format(label=row.ClassId, stem=stem, track=stem[6:])
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.open(kaggle / row.Path).convert("RGB").save(path)
    tests = pd.read_csv(kaggle / "Test.csv").assign(Filename=lambda t: t.Path.str[5:-4] + ".ppm")
    (parts / "GTSRB_Final_Test_GT").mkdir()
    tests[["Filename", "Width", "ClassId"]].to_csv(
        parts / "GTSRB_Final_Test_GT/GT-final_test.csv", sep=";", index=False
    )
    for part in parts.iterdir():
        shutil.make_archive(served / part.name, "zip", part)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("sets"), np.random.default_rng(0)
    for name in ("digits", "signs", "co2", "weather", "birds"):
        getattr(synthetic_data, f"write_{name}")(root, rng)
    (served := root / "served").mkdir()
    for name in ("mnist", "co2", "temperatures"):
        shutil.copytree(root / name, served, dirs_exist_ok=True)
    rows = [
        f"{label + 1:.0f} " + " ".join(f"{place}:{pixel}" for place, pixel in enumerate(pixels, 1) if pixel)
        for label, *pixels in np.loadtxt(root / "usps/zip.test.gz")
    ]
    (served / "usps.t.bz2").write_bytes(bz2.compress("\n".join(rows).encode()))
    with tarfile.open(served / "CUB_200_2011.tgz", "w:gz") as archive:
        archive.add(root / "CUB_200_2011", "CUB_200_2011")
    publish_signs(root / "gtsrb", root / "parts", served)
    return root


@pytest.fixture
def asked(data, tmp_path, monkeypatch):
    """The files that the server was asked for. Each keeps its kind of checksum."""
    monkeypatch.setenv("INFORMED_NP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    names = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            names.append(self.path[1:])

    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=data / "served")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        for files in SOURCES.values():
            for name, (_, checksum) in files.items():
                kind = "md5" if str(checksum).startswith("md5:") else "sha256"
                digest = hashlib.new(kind, (data / "served" / name).read_bytes()).hexdigest()
                files[name] = Download(f"http://127.0.0.1:{server.server_port}/{name}", checksum and f"{kind}:{digest}")
        yield names
        server.shutdown()


def test_the_digits_and_the_carbon_dioxide_are_those_of_a_folder(data, asked):
    np.testing.assert_array_equal(digits.read_mnist(None).pool.x, digits.read_mnist(data).pool.x)
    fetched, given = (digits.read_usps(digits.find_usps(folder))["usps"] for folder in (None, data))
    assert (fetched.x == given.x).all() and (fetched.y == given.y).all()
    np.testing.assert_array_equal(co2.read_co2(None)["test"], co2.read_co2(data)["test"])
    assert asked == [*SOURCES["mnist"], *SOURCES["usps"], *SOURCES["co2"]]


def test_the_publishers_signs_are_kaggles_whether_packed_or_not(data, asked, tmp_path):
    for part in (data / "parts").iterdir():
        shutil.copytree(part, tmp_path / "gtsrb", dirs_exist_ok=True)
    kaggles, _ = gtsrb.read_signs(data)
    for folder in (None, tmp_path):
        signs, templates = gtsrb.read_signs(folder)
        assert [path.name for path in templates] == ["0.jpg", "1.jpg", "2.jpg"]
        assert (signs.pool.x == kaggles.pool.x[::-1]).all() and (signs.pool.y == kaggles.pool.y[::-1]).all()
        assert (signs.tests["test"].x == kaggles.tests["test"].x).all() and signs.room == kaggles.room


def test_the_birds_come_with_their_attributes(data, asked):
    birds = read_birds(given_or_downloaded(None, "cub"), 0)
    assert not birds.texts and (birds.attributes == read_birds(data, 0).attributes).all()


def test_files_are_kept_repaired_and_refused_by_their_checksums(data, asked):
    names = list(SOURCES["temperatures"])
    (given_or_downloaded(None, "temperatures") / names[1]).write_text("damaged")
    assert read_weather(given_or_downloaded(None, "temperatures")).days.equals(read_weather(data).days)
    assert asked == [*names, names[1]]
    for data_set, wrong in {"usps": "md5:" + "0" * 32, "cub": "0" * 64}.items():
        ((name, download),) = SOURCES[data_set].items()
        SOURCES[data_set][name] = download._replace(checksum=wrong)
        with pytest.raises(inp.InputError, match=f"{name} can't be downloaded .its checksum is wrong.*--data-dir"):
            given_or_downloaded(None, data_set)
    with pytest.warns(inp.InputWarning, match="without USPS.*checksum is wrong"):
        assert digits.find_usps(None) is None


def test_an_archive_writes_no_link_and_nothing_outside_its_folder(tmp_path):
    def archive(name, **kind):
        with tarfile.open(path := tmp_path / "a.tar", "w") as members:
            members.addfile(tarfile.TarInfo("plain"), io.BytesIO())
            member = tarfile.TarInfo(name)
            for attribute, value in kind.items():
                setattr(member, attribute, value)
            members.addfile(member, io.BytesIO())
        return path

    folder = unpacked(archive("link", type=tarfile.SYMTYPE, linkname=str(tmp_path)), "")
    assert [path.name for path in folder.iterdir()] == ["plain"]
    for name in ("../escaped", str(tmp_path / "escaped")):
        with pytest.raises(inp.InputError, match="outside its folder"):
            unpacked(archive(name), "")


def test_a_file_without_a_checksum_is_fetched_again_once_its_reader_has_refused_it(asked):
    (given_or_downloaded(None, "co2") / "co2_mm_mlo.txt").write_text("<html>Try again later</html>")
    with pytest.raises(inp.InputError):
        co2.read_co2(None)
    assert len(co2.read_co2(None)["test"].y) == 240 and asked == ["co2_mm_mlo.txt"] * 2
