"""`informed-np classify`."""

from pathlib import Path

from informed_np.cli.flags import Texts
from informed_np.cli.outputs import check_outputs, check_table_name, write_table
from informed_np.core.choices import DEFAULT_IMAGE_ENCODER
from informed_np.core.errors import InputError


def classify(
    *images: Path,
    examples: Path | None = None,
    knowledge: Path | None = None,
    fields: Texts = (),
    names: bool = False,
    tower: str = DEFAULT_IMAGE_ENCODER,
    out: Path | None = None,
) -> None:
    """Sort images into your own classes, from a few examples of each, or from words alone.

    Args:
        images: The image files to label, or folders of them.
        examples: A folder with a folder of images for each class. Any may be empty.
        knowledge: A table with a column named class, and others that describe each class in words, or by
            attributes: numbers, or yes and no. What those mean is learnt from the classes that have examples.
        fields: The columns of --knowledge to read, joined by commas. By default, all but ids and file names.
        names: Also read each class's name as words about it. Use this if the names are like "oak" and not like "A3".
        tower: The pretrained image and text encoder: SigLIP or CLIP, by its Hugging Face name or from a folder.
        out: Write the CSV table here, and not to standard output.
    """
    check_table_name(out)
    check_outputs([out], [knowledge, *images])

    from informed_np.cli import runtime
    from informed_np.images.classify import classify as classify_images
    from informed_np.nn.pretrained.photos import SUFFIXES

    if out is not None and out.suffix.lower() in SUFFIXES:
        table = out.with_suffix(".csv")
        raise InputError(f"{out} is the name of an image, and the result is a table. Name it {table}.")
    runtime.use_compilation_cache()
    options = {"fields": fields or None, "names": names, "tower": tower, "progress": True}
    write_table(classify_images(images, examples=examples, knowledge=knowledge, **options), out)  # type: ignore[arg-type]
