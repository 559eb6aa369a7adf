"""Labelled images that tensorflow-datasets has prepared. Reading them needs no TensorFlow."""

import os

from informed_np.core.errors import InputError
from informed_np.nn.pretrained.photos import Photo


def prepared_photos(name: str, split: str) -> tuple[list[Photo], list[int]]:
    """From the folder that `TFDS_DATA_DIR` names, or else ~/tensorflow_datasets. Nothing is downloaded."""
    try:
        import tensorflow_datasets as tfds
    except ImportError as error:
        raise InputError('--tfds needs tensorflow-datasets. In a clone: pip install ".[tfds]".') from error
    try:
        as_stored = {"image": tfds.decode.SkipDecoding()}
        folder = os.environ.get("TFDS_DATA_DIR")
        source = tfds.data_source(name, split=split, data_dir=folder, download=False, decoders=as_stored)
        examples = [(example["image"], int(example["label"])) for example in source]
    except Exception as error:  # It has many types for data that is absent, or in another format.
        raise InputError(
            f"tensorflow-datasets can't read {name} ({type(error).__name__}). With TensorFlow installed, prepare it by "
            f"tfds build {name} --file_format=array_record. TFDS_DATA_DIR names its folder."
        ) from error
    photos = [Photo(f"image {index} of {name}", bytes(image)) for index, (image, _) in enumerate(examples)]
    return photos, [label for _, label in examples]
