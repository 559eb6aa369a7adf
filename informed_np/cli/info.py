"""`informed-np info`."""

from pathlib import Path


def info(model: Path, /) -> None:
    """Describe a model folder: its columns, fields, ranges and scores.

    Args:
        model: The folder that fit wrote.
    """
    from informed_np.curves.load import load
    from informed_np.report.tables import by_context_size

    fitted = load(model)
    print(fitted.info())
    if len(fitted.metrics):
        print(f"\n{by_context_size(fitted.metrics).to_string(index=False)}")
