"""Where each data set's publisher keeps it, and fetching it from there."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from informed_np.core.errors import InputError
from informed_np.core.system.files import cache_folder, locked


class Download(NamedTuple):
    """A checksum is SHA-256, or starts with `md5:`. It is None if none is published: the file's reader checks it."""

    address: str
    checksum: str | None


def _under(folder: str, checksums: dict[str, str | None]) -> dict[str, Download]:
    return {name: Download(folder + name, checksum) for name, checksum in checksums.items()}


# By data set and file. Links and checksums are those of tensorflow-datasets for MNIST and CUB, and of torchvision for
# USPS and GTSRB's test set. torchvision has only part of GTSRB's training set, so that archive's checksum is the one
# that several other projects agree on. NOAA adds to its file each month.
SOURCES = {
    "temperatures": _under(
        "https://raw.githubusercontent.com/kasia-kobalczyk/informed-meta-learning/"
        "973fc13cdf2f3cd912e379b4409a17c05574f1e1/data/temperatures/",
        {
            "2021-2022_AK.csv": "e323f4b5af01c409eedc1e79866984ac40757aee68d67d2f4476dabc19a686f5",
            "2021-2022_AK_knowledge.csv": "0482d91592e8ca08462400edb2d2d87f75af5bb750d42b6e9f7e43590230688e",
            "2021-2022_AK_gpt_descriptions.csv": "0e31ef9a039e3d2bfd70d3f2bbd41dd2e668f1e39ceca2e60b1c5983f07b18c2",
            "2021-2022_AK_splits.csv": "5b3837c520a1d7d0cd16ffc04497672f39de16e23539b75c1c76f678018fa4a7",
        },
    ),
    "mnist": _under(
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        {
            "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
    ),
    "usps": _under(
        "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/",
        {"usps.t.bz2": "md5:8ea070ee2aca1ac39742fdd1ef5ed118"},
    ),
    "co2": _under("https://gml.noaa.gov/webdata/ccgg/trends/co2/", {"co2_mm_mlo.txt": None}),
    "cub": {
        "CUB_200_2011.tgz": Download(
            "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz?download=1",
            "0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081",
        )
    },
    "gtsrb": _under("https://benchmark.ini.rub.de/Dataset/", {"tsr-analysis-src.zip": None})
    | _under(
        "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/",
        {
            "GTSRB_Final_Training_Images.zip": "md5:f33fd80ac59bff73c82d25ab499e03a3",
            "GTSRB_Final_Test_Images.zip": "md5:c7e4e6327067d32654124b0fe9e82185",
            "GTSRB_Final_Test_GT.zip": "md5:fe31e9c9270bbcd7b84b7f21a9d9d9e5",
        },
    ),
}


def advice(data_set: str) -> str:
    """For a message about missing or damaged data."""
    by_folder: dict[str, list[str]] = {}
    for name, (address, _) in SOURCES[data_set].items():
        by_folder.setdefault(address.rpartition("/")[0], []).append(name)
    files = ", and ".join(f"{', '.join(names)} from {folder}/" for folder, names in by_folder.items())
    return f"Fetch {files} into a folder {data_set}, and give --data-dir that folder or its parent."


def given_or_downloaded(given: Path | None, data_set: str) -> Path:
    """Without a `given` folder, the one in the cache. A file is fetched if it is missing or fails its checksum."""
    if given is not None:
        return Path(given)
    import pooch

    folder, downloader = cache_folder() / data_set, pooch.HTTPDownloader(sys.stderr.isatty(), timeout=30)
    with locked(folder):
        for name, (address, checksum) in SOURCES[data_set].items():
            try:
                pooch.retrieve(address, checksum, name, folder, downloader=downloader)
            except (OSError, ValueError) as error:
                cause = "its checksum is wrong" if " hash of " in str(error) else type(error).__name__
                raise InputError(f"{name} can't be downloaded ({cause}). {advice(data_set)}") from error
    return folder


@contextlib.contextmanager
def fetched(given: Path | None, data_set: str) -> Iterator[Path]:
    """For a data set with files that only its reader can check. If it refuses them, the next run fetches anew."""
    folder = given_or_downloaded(given, data_set)
    try:
        yield folder
    except InputError:
        for name, (_, checksum) in SOURCES[data_set].items():
            if given is None and checksum is None:
                (folder / name).unlink(missing_ok=True)
        raise
