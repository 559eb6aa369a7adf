"""People's own descriptions of a curve, as statements to a model that was fitted without them.

    python benchmarks/descriptions.py --data-dir=DIR [--fold=1]

Three people described each curve of `captions_text`, in a sentence each. One that is refused counts as no statement. In
the case `together`, the three are one text, and are refused together.
"""

import warnings

from benchmark import Benchmark
from curve_sets import own_units
from curve_sets.sets import LEVELS, read_set

import informed_np as inp


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    folder = arguments.data_dir / "curves"
    training, test = own_units.read(folder, "captions_text", arguments.fold)
    model, context = own_units.fit(training), test.context("forecast")

    def is_read(text: str) -> bool:
        try:
            return len(model.interpret(text)) > 0
        except inp.InputError:
            return False

    descriptions = read_set(folder, "captions_text", arguments.fold)[1].facts.description
    sentences = descriptions.str.split(".").explode().str.strip().loc[lambda texts: texts != ""]
    benchmark.add("refused", ~sentences.map(is_read), case="apart")
    benchmark.add("refused", ~descriptions.map(is_read), case="together")
    scores, targets = {}, test.readings[~context]
    for case, expect in {"plain": (), "apart": sentences[sentences.map(is_read)]}.items():
        quantiles = own_units.predict(model, test, context, expect=expect).quantile(LEVELS).T
        scores[case] = own_units.crps(quantiles, targets, "linear"), own_units.coverage90(quantiles, targets)
    # The three as one text make the same statements, unless any is refused.
    scores["together"] = tuple(
        new.where(descriptions.map(is_read), old) for old, new in zip(*scores.values(), strict=True)
    )
    for case, (crps, coverage) in scores.items():
        benchmark.add("crps", crps, case=case)
        benchmark.add("crps_ratio", crps.mean() / scores["plain"][0].mean(), case=case)
        benchmark.add("coverage90", coverage, case=case)
    benchmark.save()


if __name__ == "__main__":
    main()
