"""`load`: from a model folder to a model."""

import dataclasses
import os
from pathlib import Path

from informed_np.curves import model_folder
from informed_np.curves.model import Model


def load(path: str | os.PathLike[str], *, tower: str | os.PathLike[str] | None = None) -> Model:
    """Open a model folder, on whatever device there is.

    Args:
        path: A folder that `Model.save` or `informed-np fit` wrote.
        tower: A copy of the pretrained encoder that the model was fitted with. Without it, a model with a text field
            fetches its encoder when it first meets a new text.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian").save("growth")
        >>> inp.load("growth")
        <Model gaussian of density>
    """
    fitted = model_folder.load(Path(path))
    return Model(fitted if tower is None else dataclasses.replace(fitted, columns=fitted.columns.with_encoder(tower)))
