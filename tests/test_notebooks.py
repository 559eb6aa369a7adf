"""The notebooks' cells at their smoke budget. They run in this process, to share its imports and compiled programs."""

import json

import matplotlib.pyplot as plt
import numpy as np
import pytest
from runs import few_sinusoids, small_fits

from conftest import ROOT

pytestmark = pytest.mark.slow

# For each notebook, the scores that its cells leave.
SCORES = {
    "tour": lambda names: names["scores"].nll,
    "inp_against_nuts": lambda names: names["gaps"].gap,
    "simulator_against_nuts": lambda names: names["intervals"].to_numpy(),
    "knowledge_in_words": lambda names: names["prediction"].mean,
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
@pytest.mark.usefixtures("tiny_default_encoders")
@pytest.mark.filterwarnings("ignore::informed_np.InputWarning")
@small_fits()
@few_sinusoids()
def test_a_notebook_runs_to_its_end_and_draws(path, monkeypatch):
    monkeypatch.setenv("INFORMED_NP_BUDGET", "smoke")
    monkeypatch.setattr(plt, "show", lambda: None)
    plt.switch_backend("agg")
    names = {}
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    scores = SCORES[path.stem](names)
    assert len(scores) > 0 and np.isfinite(scores).all()
    assert all(axes.lines for axes in names["figure"].axes)
    plt.close("all")
