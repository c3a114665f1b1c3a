"""Run one target under atheris: python -m tests.fuzz TARGET FOLDER [libFuzzer's flags]

FOLDER keeps the corpus between runs, and one input for each place that fails, beside its traceback.
Give such an input in place of FOLDER to run it again.
"""

import argparse
import os
import random
import re
import resource
import signal
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

import atheris

_MOST_BYTES = 3 << 30
_MOST_CPU_SECONDS = 20
_LONGEST_INPUT = 1 << 19
# Drawing and cooking gain little from coverage, and are several times slower with it.
_GUIDED = ("hslview.formats", "hslview.cook.apk", "hslview.cook.rules")


class Hang(BaseException):
    """Not an Exception, so that no handler in the product can swallow it."""


def _interrupt(*_):
    raise Hang(f"no end after {_MOST_CPU_SECONDS} s")


def _import_targets():
    with atheris.instrument_imports(include=list(_GUIDED), enable_loader_override=False):
        for family in import_module("hslview.formats.loader").FAMILIES:
            import_module(family)
        return import_module("tests.fuzz.targets")


def _place_of(error):
    """A file name that is the same for all failures of one kind at one line."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = [each for each in frames if Path(each.filename).is_relative_to(Path.cwd())][-1]
    name = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    name += f"-{error}" if isinstance(error, AssertionError) else ""
    return re.sub(r"[^\w.]+", "-", name)[:90]


def _fuzz(target, seeds, folder, flags):
    corpus, failures = folder / "corpus", folder / "failures"
    for each in (corpus, failures):
        each.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    swallowed = []  # in a native library's callback, from where Python can only print them
    sys.unraisablehook = lambda event: swallowed.append(event.exc_value)

    def run(data):
        swallowed.clear()
        signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS)
        try:
            target.run(data)
            if swallowed:
                raise swallowed[0]
        except (Exception, Hang) as error:
            if not (path := failures / _place_of(error)).exists():
                path.write_bytes(data)
                Path(f"{path}.txt").write_text(traceback.format_exc(), errors="replace")
                print(f"FAILED: {path}", file=sys.stderr)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    def guided(data, _):
        return atheris.Mutate(data, len(data) + 64) if data else data

    def mutate(data, longest, seed):
        rng = random.Random(seed)
        # A corpus fills with files that are refused at once, so often start afresh.
        data = rng.choice(seeds) if rng.random() < 0.5 else data
        for _ in range(rng.choice((1, 1, 2, 3))):
            data = target.mutate(data, rng, guided)
        return data[:longest]

    defaults = [f"-max_len={_LONGEST_INPUT}", f"-artifact_prefix={failures}/", "-rss_limit_mb=0"]
    atheris.Setup([sys.argv[0], *defaults, *flags, str(corpus)], run, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    targets = _import_targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=targets.TARGETS)
    parser.add_argument("path", type=Path, metavar="FOLDER")
    args, flags = parser.parse_known_args()
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    signal.signal(signal.SIGPROF, _interrupt)
    target = targets.TARGETS[args.target]
    replay = args.path.is_file()
    private = args.path.parent if replay else args.path  # not the user's own key and cache
    os.environ["HSLVIEW_CONFIG_DIR"] = os.environ["HSLVIEW_CACHE_DIR"] = str(private / "user")
    if replay:
        target.run(args.path.read_bytes())
    else:
        _fuzz(target, target.seeds(), args.path, flags)


main()
