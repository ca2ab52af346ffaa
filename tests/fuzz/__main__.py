"""Runs each fuzz target for a while. With --replay, runs one on an input that it has saved."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

from .seeds import seeds

WORK = Path(__file__).resolve().parents[2] / ".cache" / "fuzz"
PROGRAM = WORK / "build" / "tests" / "fuzz" / "wherry-fuzz"
CHOICES = 24  # As `Case::kChoices`.
LONGEST = {"xls": 32_768, "xlsx": 8192}


def environment(target: str) -> dict[str, str]:
    return {
        "ASAN_OPTIONS": "quarantine_size_mb=64:malloc_context_size=8",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        **os.environ,
        "WHERRY_FUZZ": target,
        "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own pool hides overruns from ASan.
    }


def fuzz(target: str, contents: list[bytes], seconds: int) -> bool:
    """What it learns stays in its corpus for the next run."""
    corpus = WORK / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    longest = LONGEST.get(target, 2048)
    for number, content in enumerate(contents):
        if CHOICES + len(content) <= longest:
            (corpus / f"seed-{number}").write_bytes(bytes(CHOICES) + content)
    flags = [f"-max_total_time={seconds}", f"-max_len={longest}", "-timeout=20"]
    flags += [f"-artifact_prefix={WORK}/{target}-", "-print_final_stats=1"]
    flags += ["-entropic_scale_per_exec_time=1", "-len_control=20"]
    flags += [f"-dict={Path(__file__).with_name('words.dict')}"]
    result = subprocess.run(
        [PROGRAM, *flags, corpus],
        env=environment(target),
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if result.returncode != 0:
        print(re.sub(r"^(#\d+\t|\tNEW_FUNC|INFO:).*\n", "", result.stderr, flags=re.MULTILINE))
    runs = "".join(re.findall(r"number_of_executed_units: (\d+)", result.stderr)) or "?"
    print(f"{target}: {runs} inputs, {'FAILED' if result.returncode else 'clean'}", flush=True)
    return result.returncode == 0


def main() -> int:
    contents = seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(contents)}; all if none")
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    arguments = parser.parse_args()
    if saved := arguments.replay:
        target = saved.name.partition("-")[0]
        return subprocess.call([PROGRAM, saved], env=environment(target))
    if unknown := set(arguments.targets) - set(contents):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    results = [
        fuzz(each, contents[each], arguments.seconds) for each in arguments.targets or contents
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
