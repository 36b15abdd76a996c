"""Benchmarks that vary the input."""

import json
import shutil
import sys
from pathlib import Path

from contest import FIXED_DEFAULTS, VW, VW_DEFAULTS, VW_TRAIN, Contest
from inputs import AD_ROLES, SMALL_FILES, Inputs
from measure import Contender, Words, race, run
from public_logs import FOLDER, PUBLIC_LOGS


def train_both(contest: Contest, name: str, ours: Path, flags: Words, theirs: Path) -> None:
    vw = contest.vw(name, [*VW_TRAIN, *VW_DEFAULTS, "-d", theirs], theirs)
    contest.compare(contest.training(name, ours, [*flags, *FIXED_DEFAULTS]), vw)


def shapes(contest: Contest) -> None:
    inputs = contest.inputs
    train_both(contest, "Criteo's shape", inputs.tsv(), [], inputs.vw())
    train_both(contest, "ad log", inputs.ads(), AD_ROLES, inputs.ads_vw())


def public(contest: Contest) -> None:
    if not FOLDER.is_dir():
        print(f"The public logs are skipped: there is no {FOLDER}", file=sys.stderr)
        return
    for log in PUBLIC_LOGS:
        ours, theirs = log.files(contest.inputs)
        train_both(contest, log.name, ours, log.flags(), theirs)


def forms(contest: Contest) -> None:
    inputs = contest.inputs
    cases: list[tuple[str, Path, Words]] = [
        ("ad log, every cell quoted", inputs.ads_quoted(), AD_ROLES),
        ("ad log, one zstd file", inputs.zstd(inputs.ads()), AD_ROLES),
        ("ad log, one gzip file", inputs.gzip(inputs.ads()), AD_ROLES),
        ("Criteo's shape, all categories", inputs.tsv(), ["--format=tsv", "--no-header"]),
        ("Criteo's shape, VW text", inputs.vw(), []),
        ("Criteo's shape, LIBSVM", inputs.generated("rows.libsvm"), []),
    ]
    for name, path, flags in cases:
        contest.compare(contest.training(name, path, [*flags, *FIXED_DEFAULTS]))


def packed(contest: Contest) -> None:
    """Times each program on the file that it packs itself, which for Vowpal Wabbit is its cache."""
    inputs = contest.inputs
    new, old = inputs.packed(inputs.tsv(), packer=contest.ftrl), inputs.packed(inputs.tsv())
    caching: Words = [*VW_TRAIN, *VW_DEFAULTS, "-d", inputs.vw(), "--cache_file"]
    cache = inputs.made("rows.cache", lambda path: run([*caching, path]))
    ours = contest.training("Criteo's shape, packed", new)
    released = contest.released(contest.training(ours.name, old))
    vw = contest.vw("Criteo's shape, from its cache", [*caching, cache], cache)
    race([ours, released, vw], contest.runs)
    contest.speed_over_release(ours, released)
    if vw.log_loss is None:
        raise SystemExit("Vowpal Wabbit learned nothing from its cache")
    contest.time_over(vw, ours)
    contest.ratios["packed: size over the release's"] = new.stat().st_size / old.stat().st_size


def parquet(contest: Contest) -> None:
    """Times the command of the Python package, imports included."""
    package = contest.release.parent / "source" / "python"
    shutil.copyfile(contest.release.with_name("libftrl.so"), package / "ftrl" / "libftrl.so")
    for name, path, roles in [
        ("Criteo's shape, Parquet", contest.inputs.parquet(), ["--bucket=i*"]),
        ("ad log, Parquet", contest.inputs.ads_parquet(), AD_ROLES),
    ]:
        ours = contest.training(name, path, roles)
        ours.command = [sys.executable, "-m", "ftrl", *ours.command[1:]]
        released = Contender(
            f"{name}, the release", ["env", f"PYTHONPATH={package}", *ours.command], path
        )
        race([ours, released], contest.runs)
        contest.speed_over_release(ours, released)


def warehouses(contest: Contest) -> None:
    inputs = contest.inputs
    as_csv = contest.training("ad log as CSV", inputs.ads(), AD_ROLES)
    as_json = contest.training("JSON Lines", inputs.generated("ads.jsonl", "ad-log"), AD_ROLES)
    race([as_csv, as_json], contest.runs)
    if as_json.fingerprint != as_csv.fingerprint:
        raise SystemExit("JSON Lines give another fingerprint than CSV")
    contest.time_over(as_json, as_csv)

    path = inputs.ads_timed()
    ignored = contest.training("times ignored", path, [*AD_ROLES, "--ignore=ts"])
    timed = contest.training("`--time`", path, [*AD_ROLES, "--time=ts", "--time-zone=Europe/Oslo"])
    race([ignored, timed], contest.runs)
    contest.time_over(timed, ignored)


def predict(contest: Contest) -> None:
    inputs, ftrl = contest.inputs, contest.ftrl
    rows, text, out = inputs.ads(), inputs.ads_vw(), inputs.folder / "predictions"
    training: Words = [contest.release, "train", rows, *AD_ROLES, "-o"]
    model = inputs.made("ads.ftrl", lambda path: run([*training, path]))
    theirs = inputs.made(
        "ads.model", lambda path: run([*VW_TRAIN, *VW_DEFAULTS, "-d", text, "-f", path])
    )
    flags: Words = ["-t", "-i", theirs, "-d", text, "--link", "logistic", "-p", out]
    ours = Contender("ad log, predict", [ftrl, "predict", model, rows, "-o", out, "--json"], rows)
    ours.log_loss = json.loads(run([ftrl, "eval", model, rows, "--json", "-q"]))["log_loss"]
    contest.compare(ours, contest.vw(ours.name, [*VW, *flags], text))
    fewer = Inputs(ftrl, inputs.folder, inputs.rows // 16).ads()
    command: Words = [ftrl, "predict", model, fewer, "-o", out, "--json", "--explain"]
    contest.compare(Contender("a sixteenth of the ad log, explained", command, fewer))


def zstd(contest: Contest) -> None:
    path = contest.inputs.zstd(contest.inputs.tsv())
    floor = Contender("`zstd -t`", ["zstd", "-t", path], path)
    ours = contest.training("Criteo's shape, one zstd file", path)
    race([floor, ours], contest.runs)
    contest.time_over(ours, floor)
    size = contest.inputs.packed(contest.inputs.tsv(), packer=contest.ftrl).stat().st_size
    contest.ratios["packed: size over zstd text"] = size / path.stat().st_size


def pipes(contest: Contest) -> None:
    path = contest.inputs.ads()
    named = contest.training("a named file", path, AD_ROLES)
    reader = contest.training("", Path("-"), [*AD_ROLES, "--format=csv"]).command
    others = [
        Contender(name, ["sh", "-c", line, path, *reader], path)
        for name, line in [("standard input", '"$@" <"$0"'), ("a pipe", 'cat "$0" | "$@"')]
    ]
    race([named, *others], contest.runs)
    for other in others:
        contest.time_over(other, named)


def files(contest: Contest) -> None:
    inputs = contest.inputs
    for kind, whole, parts in [
        ("plain", inputs.ads(), inputs.small_files()),
        ("zstd", inputs.zstd(inputs.ads()), inputs.small_zstd_files()),
        (
            "packed",
            inputs.packed(inputs.ads(), AD_ROLES, contest.ftrl),
            inputs.small_packed_files(),
        ),
    ]:
        one = contest.training(f"one {kind} file", whole, AD_ROLES)
        many = contest.training(f"{SMALL_FILES:,} {kind} files", parts, AD_ROLES)
        race([one, many], contest.runs)
        contest.time_over(many, one)


def sweep(contest: Contest) -> None:
    rows = contest.inputs.rows // 16
    cases = [(size, 0.0) for size in (1, 4, 8, 9, 16, 17, 32, 33, 64, 128, 129, 200)]
    cases += [(8, share) for share in (0.01, 0.1, 0.5, 1.0)]
    contenders = []
    for size, share in cases:
        path = contest.inputs.sweep(size, share, rows)
        command: Words = [contest.ftrl, "train", path, "--threads=1", "--bits=18", "--json"]
        contenders.append(Contender(f"cells of {size:3} bytes, {share:4.0%} quoted", command, path))
    race(contenders, contest.runs)
    for one in contenders:
        contest.nanoseconds[one.name] = one.seconds / rows * 1e9
        one.reads.unlink()


def long(contest: Contest) -> None:
    path = contest.inputs.tsv()
    once = contest.training("the rows once", path)
    often = contest.training("the rows ten times", path, [*[path] * 9, "--allow-overlap"])
    race([once, often], contest.runs)
    contest.time_over(often, once)


PARTS = [
    shapes,
    public,
    forms,
    packed,
    parquet,
    warehouses,
    predict,
    zstd,
    pipes,
    files,
    sweep,
    long,
]
