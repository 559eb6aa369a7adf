"""Release 0.1's forecast score from a few tasks, with y on the scored scale. It runs with that release on the path.

python -m curve_sets.released FOLDER SET FOLD TASKS
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np

import informed_np as inp
from curve_sets.sets import LEVELS, Context, Curves, Predict, Quantiles, read_set, score


def fit(training: Curves) -> Predict:
    facts = training.facts.reset_index() if training.facts.shape[1] else None
    readings, kinds = (
        training.readings[["task", "x", "y"]],
        dict.fromkeys(training.facts.select_dtypes(exclude="number"), "category"),
    )
    kinds |= dict.fromkeys(training.texts, "text")
    model = inp.fit(readings, task="task", x="x", y="y", knowledge=facts, kinds=kinds)
    used = [field.name for field in model._fitted.columns.fields if field.used]

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        at, given = test.readings[~context][["task", "x"]], test.readings[context][["task", "x", "y"]]
        return np.transpose(model.predict(at, given, test.facts[used].reset_index() if used else None).quantile(LEVELS))

    return predict


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    training, test = read_set(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    print(json.dumps(score(fit(training.few(int(sys.argv[4]))), test, "forecast")))
