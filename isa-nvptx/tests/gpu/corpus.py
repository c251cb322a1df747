#!/usr/bin/env python3
"""Compiles the cases of a corpus, runs them on an NVIDIA GPU, and holds the results to their answers."""

import argparse
import functools
import json
import os
import sys
from collections import Counter
from typing import Any

import cases
import driver


def verdict(options: argparse.Namespace, case: Any) -> str | None:  # noqa: ANN401
    with driver.loaded(cases.compiled(options, case.ir)) as module:
        for path in case.launches:
            written = json.loads(path.read_text())
            if why := cases.difference(written, driver.Prepared(module, cases.launch_of(written))):
                return f"{path.name}: {why}"
        driver.call("cuCtxSynchronize")
    return None


def main() -> None:
    options = cases.parser(__doc__).parse_args()
    chosen = [case for case in cases.chosen(options) if case.launches]
    counts: Counter[tuple[str, bool]] = Counter()
    verdicts = driver.each(functools.partial(verdict, options), chosen, os.cpu_count() or 1)
    for case, why in zip(chosen, verdicts, strict=True):
        counts[case.suite, why is None] += 1
        if why:
            print(f"FAILED {case.name}: {why}", flush=True)
    for suite in dict.fromkeys(case.suite for case in chosen):
        launches = sum(len(case.launches) for case in chosen if case.suite == suite)
        print(f"{suite:10}{counts[suite, True]:6} passed{counts[suite, False]:6} failed{launches:6} launches")
    sys.exit(any(count and not has_passed for (_, has_passed), count in counts.items()))


if __name__ == "__main__":
    main()
