"""docs/paper.md: our figures beside those of von Rueden et al."""

import itertools

from doc_tables.experiments import IMAGE_ARMS, paper_accuracy
from doc_tables.findings import Finding, above_zero, findings, near
from doc_tables.markdown import table
from doc_tables.result import Result

_ARM = "prototypes_augmented"
_RESULTS = "(results.md#pre-training)"
_THEIRS = "`--warp-only --optimiser=sgd`"


def all_findings() -> None:
    names = ("mnist", "mnist_large", "gtsrb", "gtsrb_authors", "augmentation", "imagenet")
    mnist, large, gtsrb, authors, augmentation, imagenet = runs = [Result(f"pretrain_{name}") for name in names]
    layers, authors_layers = Result("pretrain_layers"), Result("pretrain_layers_authors")
    late = "the prototypes' gain lies in the late layers"
    both = "after ImageNet and then prototypes, the gain lies in the late layers again"
    rows = [
        Finding("Figure 1", "", "a diagram", ""),
        _speed(gtsrb, "`--study=gtsrb`"),
        _speed(authors, f"with {_THEIRS}"),
        _signs(gtsrb, "`--study=gtsrb`"),
        _signs(authors, f"with {_THEIRS}"),
        _digits(mnist, large),
        _copies(augmentation),
        _layers("Figure 5a", "`--study=layers`", late, layers, _ARM, "late"),
        _layers("Figure 5a", f"with `--budget=paper` and {_THEIRS}", late, authors_layers, _ARM, "late"),
        _layers("Figure 5b", "`--study=layers`", "ImageNet's lies in the early ones", layers, "imagenet", "early"),
        _layers("Figure 5c", "`--study=layers`", both, layers, "imagenet_prototypes", "late"),
        _imagenet(imagenet),
        _combined(mnist, large, gtsrb),
    ]
    findings(rows, *runs)


def figure_5() -> None:
    ours, authors = Result("pretrain_layers"), Result("pretrain_layers_authors")
    arms = [
        ("prototypes, AlexNet", ours, _ARM),
        ("the same, with their settings", authors, _ARM),
        ("ImageNet, ResNet-18", ours, "imagenet"),
        ("ImageNet and then prototypes, ResNet-18", ours, "imagenet_prototypes"),
    ]
    kept = sorted(ours.labels("kept_layers"), key=int)
    rows = [[title, *(run.cell("accuracy", model=arm, kept_layers=k) for k in kept)] for title, run, arm in arms]
    table(["layers kept", *kept], rows, ours, authors)


def _speed(run: Result, flags: str) -> Finding:
    informed, plain = (run.number("steps", model=arm, n_context=592) for arm in (_ARM, "default"))
    here = f"with 592 images, `default`'s last accuracy is reached in {informed:,.0f} steps in place of {plain:,.0f}"
    return Finding("Figure 2", flags, "prototypes speed up learning", here, (informed < plain,))


def _signs(run: Result, flags: str) -> Finding:
    published = {
        size: paper_accuracy("gtsrb", "test", _ARM, size) - paper_accuracy("gtsrb", "test", "default", size)
        for size in (74, 592)
    }
    there = f"augmented prototypes gain {published[74]:.1f} points with 74 signs, and {published[592]:.1f} with 592"
    fewest, more = (run.cell("accuracy_gain", n_context=size) for size in published)
    claims = tuple(near(run, gain / 100, "accuracy_gain", n_context=size) for size, gain in published.items())
    return Finding("Table 1, Figure 3a", flags, there, f"[they gain]{_RESULTS} {fewest} and {more}", claims)


def _digits(small: Result, large: Result) -> Finding:
    sizes = [(run, size) for run in (small, large) for size in run.labels("n_context")]
    gains = [run.number("accuracy_gain", split="test", n_context=size) for run, size in sizes]
    on_usps = all(above_zero(run, "accuracy_gain", split="usps", n_context=size) for run, size in sizes)
    listed = {
        split: ", ".join(run.value("accuracy_gain", split=split, n_context=size) for run, size in sizes)
        for split in ("test", "usps")
    }
    here = f"from 50 to 50,000 images [they gain]{_RESULTS} {listed['test']} on MNIST, and {listed['usps']} on USPS"
    there = "on MNIST they help most with the fewest images, and on USPS at every size"
    return Finding("Table 1, Figure 3b", "`--study=mnist`", there, here, (gains[0] == max(gains) > 0, on_usps))


def _copies(run: Result) -> Finding:
    prototypes, real = (
        [run.cell("accuracy_gain", model=arm, data=data) for data in ("mnist", "gtsrb")]
        for arm in (_ARM, "samples_augmented")
    )
    here = (
        f"from 1 to 100 versions, prototypes gain {prototypes[0]} points on MNIST and {prototypes[1]} on the signs, "
        f"and real images {real[0]} and {real[1]}"
    )
    there = "more versions of a prototype help, and more of a real image can harm"
    least = {arm: min(run.numbers("accuracy_gain", model=arm)) for arm in run.labels("model")}
    return Finding("Figure 4", "`--study=augmentation`", there, here, (least[_ARM] > 0, least["samples_augmented"] < 0))


def _layers(place: str, flags: str, there: str, run: Result, arm: str, larger: str) -> Finding:
    gains = {part: run.number("accuracy_gain", model=arm, layers=part) for part in ("early", "late")}
    early, late = (run.cell("accuracy_gain", model=arm, layers=part) for part in gains)
    here = f"[the first half of the layers](#figure-5) gains {early} points, and the rest {late}"
    holds = gains[larger] == max(gains.values()) and above_zero(run, "accuracy_gain", model=arm, layers=larger)
    return Finding(place, flags, there, here, (holds,))


def _imagenet(run: Result) -> Finding:
    alone, both = (run.numbers("accuracy", model=arm) for arm in ("imagenet", "imagenet_prototypes"))
    added = [100 * (after - before) for before, after in zip(alone, both, strict=True)]
    here = f"[they add]{_RESULTS} {added[0]:.1f} points with 74 signs, and {added[1]:.1f} with 592"
    there = "prototypes add to what ImageNet gives"
    return Finding("Table 2", "`--study=imagenet`", there, here, tuple(gain > 0 for gain in added))


def _combined(mnist: Result, *others: Result) -> Finding:
    def score(run: Result, arm: str, split: str, size: str) -> float:
        return run.number("accuracy", model=arm, split=split, n_context=size)

    leads = [
        score(run, "combined", *column) == max(score(run, arm, *column) for arm in IMAGE_ARMS)
        for run in (mnist, *others)
        for column in itertools.product(run.labels("split"), run.labels("n_context"))
    ]
    behind = score(mnist, "combined", "test", "50") < score(mnist, _ARM, "test", "50")
    place = "behind" if behind else "ahead"
    here = f"it is best in {sum(leads)} of {len(leads)} [columns]{_RESULTS}, and {place} with 50 digits"
    there = "`combined` is mostly best, but behind pre-training alone with 50 digits"
    return Finding("Figure 6", "`--study=mnist`, `gtsrb`", there, here, (2 * sum(leads) > len(leads), behind))
