"""Make DATA_FOLDER from the published corpora. benchmarks/README.md says where they are."""

import argparse
import sys
from pathlib import Path

from benchmarks.prepare.sources import PREPARERS
from fenlei import FenleiError


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prepare", description=__doc__)
    parser.add_argument("sources", type=Path, metavar="SOURCES", help="a folder for each corpus")
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="where to write")
    arguments = parser.parse_args(argv)
    present = [name for name in PREPARERS if (arguments.sources / name).is_dir()]
    if not present:
        parser.error(f"{arguments.sources} holds none of the folders {', '.join(PREPARERS)}.")
    arguments.data.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in present:
        try:
            print(f"{name}: {PREPARERS[name](arguments.sources / name, arguments.data)}")
        except (OSError, ValueError, LookupError, FenleiError) as error:
            print(f"{name} is not as benchmarks/README.md describes it: {error!r}", file=sys.stderr)
            failed = True
    if failed:
        sys.exit(1)


if __name__ == "__main__":
    main()
