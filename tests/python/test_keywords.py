"""Tests that messages name Python's keywords where the command's name flags."""

import re
import sys

import pytest
from conftest import NATIVE, run
from pyspark.sql import SparkSession

from ftrl import FtrlClassifier, FtrlWarning
from ftrl._keywords import SWITCHES, Translator, flags, options_of
from ftrl.spark import FtrlSparkClassifier, pack


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("--bits must be above 0", "`bits` must be above 0"),
        ("Give --bits 26 or more.", "Give `bits=26` or more."),
        ("Give --max-bad-rows N.", "Give `max_bad_rows=...`."),
        ("Give --no-infer if so.", "Give `no_infer=True` if so."),
        ("Use `--no-infer` or `--bits 20`.", "Use `no_infer=True` or `bits=20`."),
        ("Give --order shuffled, or --order given", 'Give `order="shuffled"`, or `order="given"`'),
        ("--label given twice", "`label` given twice"),
        ("Give --time-zone UTC", 'Give `time_zone="UTC"`'),
        ("Give --encoding utf-16.", 'Give `encoding="utf-16"`.'),
        ("Give --thousands . --decimal , here", 'Give `thousands="."` `decimal=","` here'),
        ("Give --missing '\\N'", 'Give `missing=["\\\\N"]`'),
        ("--numeric 'a b' matches no column", '`numeric=["a b"]` matches no column'),
        ("'x' leaks. Give --ignore x to drop it", "'x' leaks. Give `ignore=[\"x\"]` to drop it"),
        ("'to' leaks. Give --ignore to drop it", "'to' leaks. Give `ignore` to drop it"),
        ("Give --ignore 1,2", 'Give `ignore=["1", "2"]`'),
        ("--since and --until need --time", "`since` and `until` need `time`"),
        ("--checkpoint needs -o MODEL", "`checkpoint` needs `output=...`"),
        ("--add-columns needs --init", "`add_columns` needs `partial_fit`"),
        ("--half-life: 'x' is wrong", "`half_life`: 'x' is wrong"),
        (
            "chosen: --bucket=a,b '--lenient=*' --alpha=0.44",
            'chosen: `bucket=["a", "b"]` `lenient=["*"]` `alpha=0.44`',
        ),
        (
            "no '--bit' (did you mean '--bits'?). Run 'ftrl train --help-all'.",
            "no `bit` (did you mean `bits`?). Run `help(FtrlClassifier)`.",
        ),
    ],
)
def test_flags_become_keywords(message, expected):
    assert Translator().translate(message) == expected


@pytest.mark.parametrize(
    "text", ["'--bits'", "'--bits=3'", "'it's --bits'", "'see --help'", "logs/--bits", "--bits.csv"]
)
def test_the_users_own_text_is_left_alone(text):
    message = f"the rows' cell {text} is bad. Give --ignore."
    assert Translator().translate(message) == f"the rows' cell {text} is bad. Give `ignore`."


def test_an_interface_gets_its_own_names():
    message = "--validation needs --half-life 5 or --lenient"
    assert Translator(given=["validation"]).translate(message).startswith("`validation` needs")
    assert (
        Translator(keywords={"half_life": "halfLife"}).translate(message)
        == "`eval_set` needs `halfLife=5` or FtrlClassifier's `lenient`"
    )


def test_options_survive_a_round_trip_through_flags():
    options = {"ignore": ["a", "b"], "missing": ["--", "a,b", ""], "no_infer": True, "id": "a=b"}
    assert options_of(flags(options)) == options


@pytest.mark.parametrize("name", ["train", "tune", "predict", "eval", "check", "export", "pack"])
def test_the_switches_are_the_commands_flags_that_take_no_value(name):
    listed = re.findall(
        r"^  (?:-\w, ?)?--([a-z0-9-]+)( [A-Z])?", run([NATIVE, name, "--help-all"]).stdout, re.M
    )
    assert len(listed) > 10
    for flag, placeholder in listed:
        if not flag.startswith("help"):
            assert bool(SWITCHES.fullmatch(flag.replace("-", "_"))) == (not placeholder), flag


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"bits": 99}, "`bits"),
        ({"numeric": "absent"}, '`numeric=["absent"]`'),
        ({"alhpa": 1}, "`alhpa`"),
        ({"add_columns": "site"}, "`partial_fit`"),
        ({"history": "user"}, "`time"),
        ({"validation": "clicks.csv"}, "`validation"),
        ({"eval_set": [("clicks.csv", None)]}, "`eval_set`"),
    ],
)
def test_errors_name_keywords(clicks, keywords, expected):
    with pytest.raises(ValueError, match=re.escape(expected)) as raised:
        FtrlClassifier(bits=16).fit("clicks.csv", **keywords)
    assert "--" not in str(raised.value)


def test_warnings_and_notes_name_keywords(clicks, capsys):
    with pytest.warns(FtrlWarning, match="`factor_bits.*`factors"):
        FtrlClassifier(bits=16, factor_bits=8, verbose=True).fit(clicks)
    notes = capsys.readouterr().err
    assert '`bucket=["price"]`' in notes
    assert "--" not in notes


def test_a_column_or_a_cell_that_looks_like_a_flag_is_quoted_as_it_is(clicks):
    with pytest.raises(ValueError, match="'--bits'.*`no_infer=True`"):
        FtrlClassifier(bits=16).fit(clicks.assign(**{"--bits": clicks.click}))
    with pytest.raises(ValueError, match="'--bits'.*`max_bad_rows"):
        FtrlClassifier(bits=16, bucket="price").fit(clicks.assign(price="--bits"))


def test_the_packages_command_still_names_flags(clicks):
    error = run([sys.executable, "-m", "ftrl", "train", "clicks.csv", "--bits=99"], 2).stderr
    assert "--bits" in error
    assert "`bits" not in error


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_spark_stage_names_its_params_and_pack_its_keywords(clicks):
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as spark:
        rows = spark.createDataFrame(clicks.assign(dwell=clicks.click))
        stage = FtrlSparkClassifier(labelCol="click", bits=16)
        with pytest.raises(ValueError, match="'dwell'.*`ignore.*`noInfer=True`"):
            stage.fit(rows)
        with pytest.raises(ValueError, match="'dwell'.*`no_infer=True`"):
            pack(rows, "packed")
        with pytest.raises(ValueError, match="`factorBits`"):
            stage.setParams(ignore=["dwell"], factorBits=99).fit(rows)
        # The advice works, and the model shows that it was followed.
        assert ">dwell<" in stage.setParams(factorBits=20).fit(rows)._repr_html_()


def test_a_newcomers_mistakes_name_their_remedy(clicks):
    X = clicks.drop(columns=["click", "id"])
    with pytest.raises(ValueError, match="Pass y"):
        FtrlClassifier().fit(X)
    with pytest.raises(TypeError, match="^FtrlClassifier.*learning_rate"):
        FtrlClassifier(learning_rate=0.1)
    with pytest.raises(ValueError, match="Pass a DataFrame"):
        FtrlClassifier().fit(X.to_numpy(), clicks.click)
    with pytest.raises(ValueError, match="missing label at position 7"):
        FtrlClassifier().fit(X, clicks.click.where(clicks.index != 7))
    with pytest.raises(TypeError, match='"site:device"'):
        FtrlClassifier(cross=[("site", "device")]).fit(X, clicks.click)
    model = FtrlClassifier(bits=16).fit(X, clicks.click)
    with pytest.raises(TypeError, match="put it in a list"):
        model.predict_proba({"site": "news"})
    model.save("m")
    with pytest.raises(ValueError, match=r"set_params\(category=\['site', 'device'\]\)"):
        FtrlClassifier.load("m").fit(X.drop(columns="user"), clicks.click)
    loaded = FtrlClassifier.load("m").set_params(bucket=[])
    assert loaded.fit(X.drop(columns="price"), clicks.click).n_features_in_ == 4


def test_a_config_file_or_an_initial_model_may_name_the_label_of_a_table(clicks, folder):
    rows = clicks.drop(columns="id").rename(columns={"click": "bought"})
    model = FtrlClassifier(bits=16, label="bought").fit(rows)
    (folder / "conf").write_text("label = bought")
    assert FtrlClassifier(bits=16).fit(rows, config="conf").fingerprint_ == model.fingerprint_
    model.save("m")
    assert FtrlClassifier(bits=16).fit(rows, init="m").inspect()["rows_learned"] == 2 * len(rows)


def test_a_misspelt_key_is_not_scored_as_an_empty_column(clicks):
    model = FtrlClassifier(bits=16, ignore=["id", "sites"]).fit(clicks.assign(sites=1))
    for key in "stie", "site_", "devise", "Prise":
        with pytest.raises(ValueError, match=f"the key '{key}'"):
            model.predict_proba([{key: "news", "user": "u1"}])
    expected = model.predict_proba([{"user": "u1"}])
    for others in {"sites": 1}, {"site2": "a"}, {"note": "a"}, {"stie": "a", "Site": None}:
        assert (model.predict_proba([{"user": "u1"} | others]) == expected).all()
