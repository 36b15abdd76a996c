"""Holds the estimator's parameters, and recovers them from flags and from saved models."""

import inspect
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeVar, get_args, get_type_hints

from sklearn.base import BaseEstimator

from ftrl._keywords import options_of
from ftrl._model import columns_by_role
from ftrl._tables import stored_name

Self = TypeVar("Self", bound="Parameters")
Columns = str | Sequence[str] | None
READING = ("threads", "max_bad_rows")
FOR_ONE_CALL = frozenset({*READING, "passes", "order", "no_recenter", "allow_worse"})
# The roles of features, which cannot change once a model has learned the column.
ROLES = frozenset({"numeric", "bucket", "multi", "category", "lenient"})


class Parameters(BaseEstimator):
    """The parameters of FtrlClassifier, whose docstring describes them."""

    # For these parameters, partial_fit uses the model's stored setting and not the attribute.
    _left_to_model: frozenset[str] = frozenset()
    # These parameters describe the columns of a loaded model, and have not been set since.
    _loaded: frozenset[str] = frozenset()

    def __init__(
        self,
        *,
        alpha: float | None = None,
        beta: float | None = None,
        l1: float | None = None,
        l2: float | None = None,
        bits: int = 24,
        passes: int = 1,
        delay: int = 0,
        algorithm: str = "ftrl-proximal",
        rate: str = "per-coordinate",
        max_weight: float | None = None,
        sample_negatives: float = 1.0,
        seed: int = 0,
        label: str | None = None,
        numeric: Columns = None,
        bucket: Columns = None,
        multi: Columns = None,
        ignore: Columns = None,
        cross: Columns = None,
        category: Columns = None,
        time: str | None = None,
        time_format: str | None = None,
        time_zone: str | None = None,
        base_margin: str | None = None,
        weight: str | None = None,
        id: str | None = None,
        clicks: str | None = None,
        impressions: str | None = None,
        missing: Columns = None,
        decimal: str | None = None,
        thousands: str | None = None,
        multi_separator: str | None = None,
        factors: int = 0,
        factor_bits: int = 20,
        factor_rate: float = 0.15,
        factor_rank: int | None = None,
        factor_fields: Columns = None,
        half_life: int | str = 0,
        history: Columns = None,
        history_step: str | None = None,
        history_bits: int | None = None,
        initial_bias: float | None = None,
        lenient: Columns = None,
        no_infer: bool = False,
        order: str = "auto",
        no_recenter: bool = False,
        allow_worse: bool = False,
        threads: int | None = None,
        max_bad_rows: int = 0,
        verbose: bool | None = None,
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.l1 = l1
        self.l2 = l2
        self.bits = bits
        self.passes = passes
        self.delay = delay
        self.algorithm = algorithm
        self.rate = rate
        self.max_weight = max_weight
        self.sample_negatives = sample_negatives
        self.seed = seed
        self.label = label
        self.numeric = numeric
        self.bucket = bucket
        self.multi = multi
        self.ignore = ignore
        self.cross = cross
        self.category = category
        self.time = time
        self.time_format = time_format
        self.time_zone = time_zone
        self.base_margin = base_margin
        self.weight = weight
        self.id = id
        self.clicks = clicks
        self.impressions = impressions
        self.missing = missing
        self.decimal = decimal
        self.thousands = thousands
        self.multi_separator = multi_separator
        self.factors = factors
        self.factor_bits = factor_bits
        self.factor_rate = factor_rate
        self.factor_rank = factor_rank
        self.factor_fields = factor_fields
        self.half_life = half_life
        self.history = history
        self.history_step = history_step
        self.history_bits = history_bits
        self.initial_bias = initial_bias
        self.lenient = lenient
        self.no_infer = no_infer
        self.order = order
        self.no_recenter = no_recenter
        self.allow_worse = allow_worse
        self.threads = threads
        self.max_bad_rows = max_bad_rows
        self.verbose = verbose

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in self._left_to_model:
            self._left_to_model -= {name}
        if name in self._loaded:
            self._loaded -= {name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle lacks the parameters that have been added since.
        super().__setstate__(DEFAULTS | state)

    def __sklearn_clone__(self: Self) -> Self:
        cloned: Self = super().__sklearn_clone__()
        if self._loaded:
            cloned._loaded = self._loaded
        return cloned

    @classmethod
    def _of_model(cls: type[Self], described: dict[str, Any]) -> Self:
        """Returns an estimator with the parameters of the model that `inspect` has described."""
        settings, of_schema = described["settings"], _schema_parameters(described["schema"])
        estimator = cls(**settings | {"seed": int(settings["seed"])} | of_schema)
        estimator._loaded = frozenset(of_schema)
        return estimator

    def _new_model_options(self, columns: Collection[str]) -> dict[str, Any]:
        """Returns the options for a new model. `columns` is empty if the names are not known.

        The rows need not have the columns that a loaded model left out. Any other name that
        matches no column is probably misspelled, and the library rejects it.
        """
        options, present = self._options(), set(map(stored_name, columns))

        def is_absent(name: str) -> bool:
            if not present or name in present or "*" in name:
                return False
            # A name such as `ts.hour` or `user:site.age` derives from the column at its start.
            return not any(name.startswith((f"{column}.", f"{column}:")) for column in present)

        for role in sorted(ROLES & self._loaded - {"lenient"}):
            if absent := [name for name in options[role] if is_absent(name)]:
                rest = [name for name in options[role] if name not in absent]
                raise ValueError(
                    f"The loaded model has the columns {absent}, which X lacks. Add them to X, "
                    f"or train without them after `set_params({role}={rest})`."
                )
        for option in self._loaded & {"lenient", "ignore"}:
            options[option] = [name for name in options[option] if not is_absent(name)]
        if "id" in self._loaded and is_absent(options["id"]):
            options["id"] = None
        return options

    def _update_options(self, adds_columns: bool) -> dict[str, Any]:
        """Returns the options for more training. None leaves a setting as the model has it."""
        # Roles cannot change, so only new columns need them.
        left = self._left_to_model - ROLES if adds_columns else self._left_to_model
        return self._options() | dict.fromkeys(left | self._loaded)

    def _options(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if name != "verbose"}

    def _read_options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in READING}

    def _verbose(self) -> bool | None:
        return None if self.verbose is None else bool(self.verbose)


# Python's own error for an unknown keyword then names the class that the user called.
Parameters.__init__.__qualname__ = "FtrlClassifier.__init__"
DEFAULTS = {name: one.default for name, one in inspect.signature(Parameters).parameters.items()}


def parameters_from_flags(arguments: Iterable[str], names: Collection[str]) -> dict[str, Any]:
    """Converts flags such as --factor-bits=18 to parameters, and keeps those in `names`."""
    hints = get_type_hints(Parameters.__init__)
    parameters = {name: value for name, value in options_of(arguments).items() if name in names}
    for name, value in parameters.items():
        kind = (*get_args(hints[name]), hints[name])[0]
        # A half-life is a number of rows, or else a time such as `7d`.
        if kind in (int, float) and not value[-1].isalpha():
            parameters[name] = kind(value)
    return parameters


def _schema_parameters(schema: dict[str, Any]) -> dict[str, Any]:
    """Returns the parameters that give a new model the columns and features of this schema."""
    lists = {"cross": schema.get("crosses", []), "history": schema.get("history", [])}
    parameters = {name: schema[name] for name in ("history_step", "history_bits") if name in schema}
    for name, columns in columns_by_role(schema).items():
        if name in ROLES or name == "ignore":
            lists[name] = columns
        else:
            parameters[name] = columns[0]
    described = schema.get("columns", []) + schema.get("other_keys", [])
    lists["lenient"] = [column["name"] for column in described if column.get("lenient")]
    # A comma would split a name in two, so a wildcard stands in for it.
    parameters |= {
        name: [n.replace(",", "*") for n in names] for name, names in lists.items() if names
    }
    return parameters | parameters_from_flags(schema.get("read_with", []), DEFAULTS)
