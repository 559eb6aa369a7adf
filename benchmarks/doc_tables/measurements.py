"""docs/results.md: counts, censored readings, slips and events."""

from doc_tables.markdown import table, verdict
from doc_tables.result import Result

_QUESTIONS = ("cold", "forecast", "fill")


def posteriors() -> None:
    run, rows = Result("posteriors"), []
    titles = {
        "exact": ("exact, guard off", "closed form"),
        "counts": ("counts with zeros", "importance sampling"),
        "censored": ("30% to 50% censored", "importance sampling"),
        "slips": ("slips, in training too", "enumeration"),
        "rare_slips": ("slips, after clean training", "enumeration"),
    }
    for case, (title, truth) in titles.items():
        for size in run.rows.context[run.rows.case == case].unique():
            mean = run.cell("difference", case=case, context=size, pair="predict-truth")
            sizes = [
                run.cell("absolute_difference", error=False, case=case, context=size, pair=pair)
                for pair in ("predict-truth", "predict-nuts", "truth-nuts")
            ]
            rows.append([title, size, truth, mean, *sizes])
    table(
        ["context", "readings", "truth", "mean difference", "mean size", "size against NUTS", "truth against NUTS"],
        rows,
        run,
    )


def tails() -> None:
    run, rows = Result("limits"), []
    ways = {"marks": "marked", "dropped": "dropped", "unmarked": "read as the limit", "uncensored": "measured exactly"}
    for way, title in ways.items():
        biases = [run.cell("bias", way=way, question=each) for each in _QUESTIONS[:2]]
        rows.append([title, *biases, *(run.value("size_ratio", 2, way=way, question=each) for each in _QUESTIONS[:2])])
    header = ["low readings are", "bias, `cold`", "bias, `forecast`", "size over dropping's, `cold`", "and `forecast`"]
    table(header, rows, run)


def log_scores() -> None:
    run = Result("limits")
    rivals = {
        "unmarked": "marks, over the limits as readings",
        "dropped": "marks, over dropping",
        "positive": "`count`, over `positive`",
        "real": "`count`, over `real`",
    }
    pairs = run.rows[run.rows.metric == "gain"][["set", "way"]].drop_duplicates()
    rows = [
        [f"`{name}`", rivals[way], *(run.cell("gain", set=name, way=way, question=q) for q in ("all", *_QUESTIONS))]
        for name, way in pairs.itertuples(index=False)
    ]
    table(["set", "gain of", "all", *(f"`{question}`" for question in _QUESTIONS)], rows, run)
    holds = max(map(abs, run.numbers("gain", way="positive", question="all"))) < 0.05
    print(verdict("`count` is within 0.05 of `positive`, which already gives zeros a mass of their own.", holds))


def slips() -> None:
    run, rows = Result("slips"), []
    for name in run.labels("set"):
        cases = ("context", "training", "both", "removed", "guard")
        ratios = [run.value("crps_ratio", set=name, question="all", case=case) for case in cases]
        named = [run.value("false_in_1000", 1, set=name, case=case) for case in ("training", "context")]
        rows.append([name if name == "all" else f"`{name}`", *ratios, *named])
    header = ["set", "in the context", "in training", "in both", "oracle", "clean, guard on over off"]
    table([*header, "false slips in 1,000, training", "and context"], rows, run)
    worst = max(run.numbers("crps_ratio", question="forecast") + run.numbers("crps_ratio", question="fill"))
    print(f"The greatest ratio on one set and question is {worst:.2f}.")


def infusions() -> None:
    run = Result("infusions")
    figures = {
        "CRPS over NUTS's": ("crps_ratio_linear", "simulated"),
        "the same on the log scale": ("crps_ratio_log", "simulated"),
        "`coverage90`": ("coverage90", "simulated"),
        "NUTS's `coverage90`": ("nuts_coverage90", "simulated"),
        "share whose median rises throughout 2 hours' infusion": ("rises_between", "simulated"),
        "and throughout 8 hours'": ("rises_longer", "simulated"),
        "area under the median with twice the dose, over that with the dose": ("area_median", "simulated"),
        "the least of any patient": ("area_least", "simulated"),
        "the greatest": ("area_greatest", "simulated"),
        "`phenobarbital`: CRPS with the doses as events, over that with its inputs": ("crps_ratio", "phenobarbital"),
    }
    rows = [
        [title, *(run.cell(metric, error=False, set=name, question=each) for each in (*_QUESTIONS, "all"))]
        for title, (metric, name) in figures.items()
    ]
    table(["figure", *(f"`{question}`" for question in _QUESTIONS), "all"], rows, run)
    print(f"The greatest split R-hat of the population's parameters is {run.value('r_hat')}.")
