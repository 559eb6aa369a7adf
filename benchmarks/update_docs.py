"""Write the figures of benchmarks/results into README.md and docs/, or with --check only compare them.

    python benchmarks/update_docs.py [--check]

Each region of a page starts with a cog marker, which calls a function in benchmarks/doc_tables.
"""

import argparse
import pkgutil
import sys

import doc_tables
import result_files
from cogapp import Cog


def update(*, check: bool) -> int:
    """The exit code, which is 0 if all is well."""
    pages = [result_files.ROOT / "README.md", *sorted(result_files.ROOT.glob("docs/*.md"))]
    modules = ", ".join(module.name for module in pkgutil.iter_modules(doc_tables.__path__))
    options = ["-P", "-U", "-n", "utf-8", "--verbosity=1", "-p", f"from doc_tables import {modules}"]
    mode = ["--check", "--diff"] if check else ["-r"]
    return Cog().main(["cog", *options, *mode, *map(str, pages)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a page is out of date")
    sys.exit(update(check=parser.parse_args().check))
