"""Time CatBoost on the narrow ones of some tables. It has no build for Python 3.15."""

import json
import resource
import sys
import time
from functools import partial
from pathlib import Path

from catboost import CatBoostClassifier

from benchmarks._suite_score import read_tables, score

if __name__ == "__main__":
    clock, *paths = sys.argv[1:]
    now = getattr(time, clock)
    tables = read_tables([Path(path) for path in paths], narrow=True)
    make = partial(CatBoostClassifier, thread_count=1, verbose=False, allow_writing_files=False)
    start = now()
    note = score(make, tables)
    print(json.dumps([now() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, note]))
