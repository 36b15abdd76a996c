"""Benchmarks for what `train` chooses from the rows: the models it gives, and the time it costs."""

import json
import sys
from pathlib import Path

from contest import FIXED_DEFAULTS, Contest
from inputs import AD_ROLES
from measure import Words, race, run
from public_logs import FOLDER, PUBLIC_LOGS, train_and_test_files

CRITEO_CROSS = "--cross=c*:c*"


def accuracy_of_defaults(contest: Contest) -> None:
    if not FOLDER.is_dir():
        print(f"The public logs are skipped: there is no {FOLDER}", file=sys.stderr)
        return
    pairs = train_and_test_files(contest.inputs.folder)
    for name, more in [*((name, []) for name in pairs), ("criteo", [CRITEO_CROSS])]:
        rows, later = pairs[name]
        flags = ["--format=criteo", *more] if name == "criteo" else more
        training: Words = [contest.ftrl, "train", rows, *flags, "-o", contest.model]
        trained, tested = (
            json.loads(run([*command, "--json", "-q"]).splitlines()[-1])
            for command in (training, [contest.ftrl, "eval", contest.model, later])
        )
        contest.models[", ".join([name, *(f"`{flag}`" for flag in more)])] = (
            tested["log_loss"],
            tested["calibration"],
            trained["nonzero_weights"],
        )


def defaults(contest: Contest) -> None:
    accuracy_of_defaults(contest)
    # Both runs get the same roles, so that they learn the same features.
    cases: list[tuple[str, Path, Words]] = [
        ("Criteo's shape", contest.inputs.tsv(), []),
        ("ad log", contest.inputs.ads(), AD_ROLES),
        ("200 fields", contest.inputs.wide(200), []),
    ]
    for log in PUBLIC_LOGS if FOLDER.is_dir() else []:
        # That sample is so short that it recurs within the rows that are tested for leaks.
        if log.name != "iPinYou":
            cases.append((log.name, log.files(contest.inputs)[0], log.flags()))
    for name, path, roles in cases:
        chosen = contest.training(f"{name}, the defaults", path, roles)
        fixed = contest.training(f"{name}, fixed defaults", path, [*roles, *FIXED_DEFAULTS])
        released = contest.released(chosen)
        race([chosen, fixed, released], 2 * contest.runs)
        contest.speed_over_release(chosen, released)
        contest.time_over(chosen, fixed)


PARTS = [defaults]
