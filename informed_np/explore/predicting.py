"""A curve's prediction, answers and next reading, as the page shows them."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
import pandas as pd

import informed_np as inp
from informed_np.explore.calls import general_arguments, predict_arguments
from informed_np.explore.forms import Curve
from informed_np.explore.messages import Message, caught, listed
from informed_np.explore.tables import plain

SAMPLES = 12
T = TypeVar("T")


class Outcome(NamedTuple):
    """`used` is the curve without the fields and sentences that were refused."""

    used: Curve
    messages: list[Message]
    prediction: inp.Prediction | None = None
    answers: pd.DataFrame | None = None


def model_for(model: inp.Model | None, curve: Curve) -> inp.Model:
    return model or inp.general(**general_arguments(curve))


@functools.lru_cache(8)  # The next reading, a download, and a statement that is switched back all ask again.
def outcome(model: inp.Model | None, curve: Curve) -> Outcome:
    if not curve.questions:
        used, messages, prediction = _with_the_rest(functools.partial(_predict, model), curve)
        return Outcome(used, messages, prediction)
    plain_outcome = outcome(model, msgspec.structs.replace(curve, questions=()))
    if (prediction := plain_outcome.prediction) is None:
        return plain_outcome
    asked = msgspec.structs.replace(plain_outcome.used, questions=curve.questions)
    used, messages, answers = _with_the_rest(lambda c: prediction.ask(c.questions) if c.questions else None, asked)
    used = used if answers is not None else plain_outcome.used
    return Outcome(used, plain_outcome.messages + messages, prediction, answers)


def _predict(model: inp.Model | None, curve: Curve) -> inp.Prediction:
    model = model_for(model, curve)
    return model.predict(**predict_arguments(curve, model))


def _with_the_rest(call: Callable[[Curve], T], curve: Curve) -> tuple[Curve, list[Message], T | None]:
    """One field or sentence that is refused does not hold up the others."""
    with caught() as messages:
        result = call(curve)
    if not messages or messages[0].level != "error":
        return curve, messages, result
    error = messages[0]
    rest = msgspec.structs.replace(
        curve,
        knowledge=tuple(pair for pair in curve.knowledge if ("knowledge", pair[0]) != (error.argument, error.item)),
        expect=tuple(text for text in curve.expect if ("expect", text) != (error.argument, error.item)),
        questions=tuple(text for text in curve.questions if ("question", text) != (error.argument, error.item)),
    )
    if rest == curve:
        return curve, messages, None
    used, others, found = _with_the_rest(call, rest)
    return used, [error, *others], found


def shown(found: Outcome) -> dict[str, Any]:
    used, messages, prediction, answers = found
    if prediction is None:
        return {"messages": listed(messages)}
    with caught() as more:
        table = prediction.plot_table(samples=SAMPLES, question=used.questions)
        return {
            "x_label": table.x_label[0],
            "x_kind": table.x_kind[0],
            "logarithmic": table.output[table.log_axis].unique().tolist(),
            "messages": listed(messages),
            "lines": _lines(table),
            "trust": prediction.trust,
            "shapes": prediction.shapes[:3].to_dict("records"),
            "expect": _by_entry(prediction.expectations, used.expect),
            "question": []
            if answers is None
            else _by_entry(answers[["question", "read_as", "answer"]], used.questions),
        }
    return {"messages": listed(more + messages)}


def band_without_statements(model: inp.Model | None, curve: Curve) -> list[dict[str, Any]]:
    bare = outcome(model, msgspec.structs.replace(curve, expect=(), questions=())).prediction
    return [] if bare is None else [line for line in _lines(bare.plot_table()) if line["layer"] in ("q05", "q95")]


def next_reading(found: Outcome) -> dict[str, Any]:
    x = None
    with caught("next") as messages:
        if found.prediction is not None:
            x = next(iter(plain(found.prediction.next_readings(found.used.questions, count=1).iloc[:, 2])), None)
    return {"x": x, "messages": listed(message for message in messages if message.argument == "next")}


def _lines(table: pd.DataFrame) -> list[dict[str, Any]]:
    firsts = np.flatnonzero(np.diff(table.line, prepend=-1))
    x, y = plain(table.x), table.y.tolist()
    heads = table.iloc[firsts][["output", "layer", "text"]].to_dict("records")
    ends = zip(firsts, [*firsts[1:], len(table)], strict=True)
    return [head | {"x": x[first:last], "y": y[first:last]} for head, (first, last) in zip(heads, ends, strict=True)]


def _by_entry(table: pd.DataFrame, entries: Sequence[str]) -> list[dict[str, Any]]:
    """Each row with the `entry` that it came from. One entry may give several, and a model's own come from none."""
    texts = table.iloc[:, 0].tolist()
    divided = [entry for entry in entries if entry not in texts]
    owners = [text if text in entries else next((each for each in divided if text in each), None) for text in texts]
    rows = zip(table.iloc[:, 1:].to_dict("records"), texts, owners, strict=True)
    return [row | {"text": text, "entry": owner} for row, text, owner in rows]
