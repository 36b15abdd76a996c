"""Checks that the package's public interface is documented in scikit-learn's style."""

import doctest
import inspect
import re

import pytest
from pyspark.ml.param import Param

import ftrl
import ftrl.spark
from ftrl import FtrlClassifier, FtrlWarning
from ftrl.spark import FtrlSparkClassifier

EXPORTED = [getattr(module, name) for module in (ftrl, ftrl.spark) for name in module.__all__]
CLASSES = [exported for exported in EXPORTED if inspect.isclass(exported)]


def public_functions():
    """Yields the exported functions, and the classes' methods and properties that are our own."""
    yield from filter(inspect.isfunction, EXPORTED)
    for owner in CLASSES:
        for name in dir(owner):
            member = inspect.getattr_static(owner, name)
            function = getattr(member, "fget", None) or getattr(member, "__func__", member)
            is_ours = inspect.isfunction(function) and function.__module__.startswith("ftrl")
            if is_ours and not name.startswith("_"):
                yield function


def section(documented, title):
    """Returns the type of each name in a section. Each entry must have a description."""
    text = inspect.cleandoc(documented.__doc__)
    body = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.M | re.S)
    entries = re.findall(r"^(\S.*?) : (.+)\n    \S", body[1], re.M) if body else []
    return {name.lstrip("*"): kind for names, kind in entries for name in names.split(", ")}


def assert_describes_parameters(documented, function):
    parameters = dict(inspect.signature(function).parameters)
    parameters = {name: one for name, one in parameters.items() if name not in ("self", "cls")}
    described = section(documented, "Parameters")
    assert list(described) == list(parameters)
    for name, parameter in parameters.items():
        if parameter.default is not parameter.empty:
            assert described[name].endswith(f"default={parameter.default!r}".replace("'", '"'))


@pytest.mark.parametrize("function", list(public_functions()), ids=lambda one: one.__qualname__)
def test_a_public_function_describes_its_parameters_and_its_result(function):
    assert function.__doc__.splitlines()[0].endswith(".")
    assert_describes_parameters(function, function)
    assert bool(section(function, "Returns")) == (function.__annotations__["return"] is not None)


@pytest.mark.parametrize("owner", CLASSES)
def test_a_class_describes_its_parameters_and_has_an_example(owner):
    assert doctest.DocTestParser().get_examples(owner.__doc__)
    if owner is FtrlSparkClassifier:
        params = {name for name, _ in inspect.getmembers(owner, lambda m: isinstance(m, Param))}
        assert set(section(owner, "Parameters")) == params
    elif owner is not FtrlWarning:
        assert_describes_parameters(owner, owner.__init__)


def test_the_estimator_describes_its_fitted_attributes(clicks):
    model = FtrlClassifier(bits=16).tune(clicks)
    attributes = {name for name in dir(model) if name.endswith("_") and not name.startswith("_")}
    assert attributes | {"choices_", "best_iteration"} == set(section(FtrlClassifier, "Attributes"))


def test_the_estimators_example_runs():
    example = doctest.DocTestParser().get_doctest(FtrlClassifier.__doc__, {}, "example", None, 0)
    assert doctest.DocTestRunner().run(example) == (0, len(example.examples))
