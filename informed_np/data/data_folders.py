"""Finding a published data set's files under the folder that a user names."""

from pathlib import Path

from informed_np.core.errors import InputError


def find_file(given: Path | None, data_set: str, names: tuple[str, ...], advice: str, beside: bool = False) -> Path:
    """The first file with one of the names, in any case: in `given`, or up to two levels into a folder named for
    the data set. With `beside`, that folder may also be a neighbour of `given`.
    """
    if given is None:
        raise InputError(f"This study needs --data-dir. {advice}")
    if not given.exists():
        raise InputError(f"There is no {given}. {advice}")
    near = [given, *given.glob("*"), *(given.resolve().parent.glob("*") if beside else ())]
    # Fashion-MNIST and its like have MNIST's file names, so the folder's name must start with the data set's.
    homes = [path for path in near if path.resolve().name.lower().startswith(data_set)]
    homes.sort(key=lambda path: (path.resolve().name.lower() != data_set, path))
    deeper = (path for pattern in ("*", "*/*") for home in homes for path in sorted(home.glob(pattern)))
    for path in (given, *sorted(given.glob("*")), *deeper):
        if any(Path(path.name.lower()).match(name.lower()) for name in names) and path.is_file():
            return path
    raise InputError(f"{given} holds no {names[0]}. {advice}")
