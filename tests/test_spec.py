import pytest
from hypothesis import given
from hypothesis import strategies as st

import morrow
from morrow import Arima, Diff, InputError, Log
from morrow.spec.names import EXAMPLES
from morrow.spec.parse import alternatives, one_model


@pytest.mark.parametrize(
    "spec",
    [
        "arima(0,1,1, seasonal=(0,1,1))",
        "log | diff(12) | arima(0,0,1, constant=False)",
        "debias(arima, offset=165.9)",
        'ensemble(ets("A","Ad","N"), theta, combine="median")',
        "arima(d=1)",
        "minmax(-1,1) | mean",
        "calibrate(ets)",
    ],
)
def test_a_spec_prints_as_it_was_written(spec):
    assert str(one_model(spec)) == spec


def test_objects_and_text_are_the_same_model():
    assert Log() | Diff(12) | Arima(0, 0, 1) == one_model("log|DIFF(12)|arima(0, 0, 1)")


def test_every_name_is_a_python_object():
    assert all(getattr(morrow, kind.__name__) is kind for kind in EXAMPLES)


def test_alternatives_multiply():
    found = alternatives("{log, diff(1)} | arima(range(1,3), 0, {0,2})")
    assert len(set(found)) == 8
    assert str(found[-1]) == "diff(1) | arima(2,0,2)"


@pytest.mark.parametrize(
    ("spec", "mend"),
    [
        ("arma", "Did you mean 'arima'"),
        ("arima(1,1", "Cannot read the spec"),
        ("arima(order=1)", "Its settings are: p, d, q"),
        ("arima(1.5,0,0)", "p must be a whole number"),
        ("arima(-1,0,0)", "cannot be negative"),
        ("log", "Add a model"),
        ("ets | log", "The model comes last"),
        ("ets(trend='X')", '"N" or "A"'),
        ("debias(3)", "model must be a model"),
        ("arima(range(99), 0, range(99))", "at most 5,000 alternatives"),
        ("arima(range(1000000000000000000000))", "at most 5,000"),
        ("__import__('os').getcwd()", "cannot stand in a spec"),
        ("", "Cannot read the spec"),
    ],
)
def test_a_bad_spec_gets_its_mend(spec, mend):
    with pytest.raises(InputError, match=mend):
        one_model(spec)


PIECES = [
    *"(),|{}=-",
    "arima",
    "ets",
    "diff",
    "best",
    "range",
    "1",
    "0",
    "1e999",
    "'a'",
    "None",
    "p",
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_is_a_model_or_one_clear_error(text):
    try:
        model = one_model(text)
    except InputError:
        return
    assert one_model(str(model)) == model
