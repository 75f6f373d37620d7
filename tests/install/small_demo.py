"""`gust demo` with the fewest cells and steps that still pass through all of it."""

import sys

from gust_train.cli.main import main
from gust_train.steps import demo

SIZES = {"_PRINTED_DESIGNS": 3, "_BLOCKS": 1, "_NEW_DESIGNS": 1, "_TRUE_COPIES": 32, "_SAMPLES": 32, "_STEPS": 3}

if __name__ == "__main__":
    assert SIZES.keys() <= vars(demo).keys()
    vars(demo).update(SIZES)
    sys.argv = ["gust", "demo"]
    main()
