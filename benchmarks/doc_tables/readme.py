"""The README's figures."""

from doc_tables.markdown import table, verdict
from doc_tables.result import Result


def duration() -> None:
    minutes = Result("ood_b").number("seconds", stage="total") / 60
    print(f"It takes about {minutes:.0f} minutes on two cores. `--budget=smoke` is a quicker check that it runs.")


def headlines() -> None:
    findings = [
        _ranges(),
        _alone(),
        _simulator(),
        _sinusoids(),
        _wrong_knowledge(),
        _forecasts(),
        _birds(),
        _digits(),
        _speed(),
    ]
    table(["experiment", "result", "caveat"], [row for row, _ in findings], *(result for _, result in findings))


def _ranges() -> tuple[list[str], Result]:
    run = Result("stated_ranges")
    gain = 1 - run.number("crps_ratio", set="all")
    costs = sorted(run.number("crps_ratio", set=name) - 1 for name in ("wrong", "wrong_cultures"))
    found = f"one true range for the final value lowers a forecast's CRPS by {gain:.0%} on six real sets"
    caveat = f"the range is made from the truth. A wrong one costs {costs[0]:.0%} to {costs[1]:.0%} on simulated growth"
    return ["[statements](docs/results.md#statements-and-questions)", found, caveat], run


def _alone() -> tuple[list[str], Result]:
    run = Result("lone_curves")
    ratio = run.value("ratio", 2, method="general", set="all")
    found = f"the general model has {ratio} of Chronos-2's CRPS on ten real sets"
    caveat = "its prior was chosen on other curves of those sets, and its intervals miss a battery's knee"
    holds = run.number("coverage90", method="general", set="battery") < 0.8
    return ["[one curve alone](docs/results.md#one-curve-alone)", found, verdict(caveat, holds)], run


def _simulator() -> tuple[list[str], Result]:
    run = Result("simulator_kinetics")
    gap, cheaper = run.value("gap", model="conjugate"), run.value("times_cheaper", 0, model="conjugate")
    found = f"on drug kinetics, a prediction is {gap} nats a point from NUTS's, and {cheaper} times cheaper"
    return [
        "[simulators](docs/results.md#simulators)",
        found,
        "for many tasks at once, and a model of five parameters",
    ], run


def _sinusoids() -> tuple[list[str], Result]:
    run = Result("sinusoid")
    conjugate, inp = (run.value("gap", model=model, knowledge="all") for model in ("conjugate", "inp"))
    found = f"`conjugate` is {conjugate} nats a point from exact Bayes, and the paper's INP {inp}"
    return ["[sinusoids](docs/results.md#sinusoids)", found, "synthetic, with 1,000 training tasks"], run


def _wrong_knowledge() -> tuple[list[str], Result]:
    run = Result("wrong_knowledge")
    conjugate, inp = (
        " to ".join(run.value("nll", model=model, quality=quality) for quality in ("none", "swapped"))
        for model in ("conjugate", "inp")
    )
    found = f"another task's knowledge, in place of none, moves `conjugate`'s `nll` from {conjugate}, "
    found += f"and the INP's from {inp}"
    return ["[wrong knowledge](docs/results.md#wrong-knowledge)", found, "on the sinusoids, after ten readings"], run


def _forecasts() -> tuple[list[str], Result]:
    run = Result("weather_real_days")
    without, given = (run.value("nll", model="conjugate", knowledge=kind) for kind in ("none", "text"))
    found = f"a forecast in words lowers the `nll` of a day's temperatures from {without} to {given}"
    coverage = run.value("coverage90", model="conjugate", knowledge="text")
    caveat = "from the weather experiment, whose model is tuned for this data, and not from `fit`. The forecast is an "
    caveat += f"oracle, written from the day's true readings. The 90% intervals cover {coverage}"
    return ["[text](docs/results.md#weather)", found, caveat], run


def _birds() -> tuple[list[str], Result]:
    run = Result("classify_birds")
    words, photo, both = (
        run.value("accuracy", model="classify", knowledge=knowledge, shots=shots)
        for knowledge, shots in (("descriptions", 0), ("none", 1), ("descriptions", 1))
    )
    found = f"among ten bird species `classify` is {words}% right from a description of each, {photo}% from one photo, "
    found += f"and {both}% from both"
    caveat = "photos are cropped to the bird, and the pretrained encoder may have seen the species"
    return ["[images](docs/results.md#classify)", found, caveat], run


def _digits() -> tuple[list[str], Result]:
    run = Result("pretrain_mnist")
    without, given = (
        run.value("accuracy", model=arm, split="test", n_context=50) for arm in ("default", "prototypes_augmented")
    )
    found = f"ten drawn digits lift the accuracy from 50 MNIST images from {without}% to {given}%"
    later = [
        run.number("accuracy", model=arm, split="test", n_context=500) for arm in ("default", "prototypes_augmented")
    ]
    smaller = later[1] - later[0] < run.number("accuracy_gain", split="test", n_context=50)
    caveat = verdict("the drawings are augmented, and the gain shrinks with more images", smaller)
    return ["[pre-training](docs/results.md#pre-training)", found, caveat], run


def _speed() -> tuple[list[str], Result]:
    run = Result("training")
    found = f"a training step of the INP is {run.value('ratio')} times as fast as the same model's in PyTorch"
    return ["[speed](docs/results.md#training)", found, "on a CPU, against this project's PyTorch version"], run
