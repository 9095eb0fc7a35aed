"""Typing errors and codes in traits and covariates are refused, and ordinary columns are not."""

import numpy as np
import pytest
from readers.cohort_files import lines, read, refusal, write

COUNT = 200
SHAPES = {
    "bell": lambda random, size: random.normal(size=size),
    "BMI": lambda random, size: random.lognormal(3.28, 0.17, size).round(1),
    "age": lambda random, size: random.normal(70, 10, size).round(),
    "log-normal": lambda random, size: random.lognormal(0, 2, size),
    "log-normal from 20": lambda random, size: 20 + random.lognormal(0, 1.5, size),
    "heavy tails": lambda random, size: random.standard_t(3, size),
    "mostly zero": lambda random, size: random.lognormal(2, 1, size).round(1) * (random.random(size) < 0.2),
    "counts": lambda random, size: random.negative_binomial(0.5, 0.2, size) * 1.0,
    "changes": lambda random, size: random.normal(5, 3, size).round(),
    "censored": lambda random, size: np.minimum(random.exponential(100, size), 180).round(),
    "component": lambda random, size: random.normal(0, 0.01, size) + 0.3 * (np.arange(size) < 3),
}


@pytest.fixture
def table(tmp_path):
    def make(shape, strays=(), seed=1):
        values = SHAPES[shape](np.random.default_rng(seed), COUNT)
        values[len(values) - len(strays) :] = strays
        rows = [(row % 3, row % 2, f"{value:.8g}") for row, value in enumerate(values)]
        return write(tmp_path / "a.csv", lines([("snp", "status", "x"), *rows]))

    return make


@pytest.mark.parametrize(
    ("shape", "strays"),
    [
        ("BMI", [2530]),
        ("BMI", [253, 2530]),
        ("BMI", [0] * 5),
        ("BMI", [500] * 20),
        ("BMI", [999] * 5 + [888] * 5),
        ("BMI", [-1] * 12 + [-3] * 12),
        ("BMI", list(range(2000, 3500, 100))),
        ("BMI", [-1, -3]),
        ("BMI", [444] * 15 + [555] * 15),
        ("bell", [25.3]),
        ("component", [41.237]),
        ("counts", [-1] * 9 + [-3]),
        ("component", [99] * 3),
    ],
)
@pytest.mark.parametrize(
    ("role", "option"), [({"pheno_name": "x"}, "missing_pheno"), ({"covar_name": "x"}, "missing_covar")]
)
def test_far_values_are_refused_until_they_are_explained(table, shape, strays, role, option):
    path = table(shape, strays)
    message = refusal(path, **role)
    assert "column 'x'" in message and f"--{option.replace('_', '-')}={min(strays):g}" in message
    if shape != "component":
        assert len(read(path, **role, **{option: strays}).sample_ids) == COUNT - len(strays)
    assert len(read(path, **role, keep_outliers="x").sample_ids) == COUNT


@pytest.mark.parametrize("shape", SHAPES)
def test_ordinary_columns_are_refused_at_most_once_in_a_hundred(shape):
    from mdr_plugin.readers.tables.outliers import outliers

    random = np.random.default_rng(2)
    columns = (SHAPES[shape](random, size) for size in (100, 300, 2000) for _ in range(100))
    assert sum(len(outliers(values, is_covariate=shape == "component")) > 0 for values in columns) <= 3


def test_a_skewed_trait_and_a_small_population_run(table):
    assert len(read(table("log-normal"), pheno_name="x").sample_ids) == COUNT
    assert len(read(table("component"), covar_name="x").sample_ids) == COUNT


@pytest.mark.parametrize(
    ("scale", "strays", "refused"),
    [((1, 2), (7, 9), True), ((1, 2, 3, 4, 5), (-3,), True), ((7, 8), (9,), False), ((1, 3, 5), (-1,), False)],
)
def test_codes_beside_a_short_scale(tmp_path, scale, strays, refused):
    rows = [(row % 3, row % 2, value) for row, value in enumerate(scale * 30 + strays * 6)]
    path = write(tmp_path / "a.csv", lines([("snp", "status", "x"), *rows]))
    if refused:
        assert f"--missing-covar={strays[0]}" in refusal(path, covar_name="x")
    else:
        assert len(read(path, covar_name="x").sample_ids) == len(rows)


def test_a_heap_of_minus_nine_is_missing_even_among_values_like_it(tmp_path):
    values = [*range(-20, 20), *[-9] * 9]
    rows = [(row % 3, value) for row, value in enumerate(values)]
    assert len(read(write(tmp_path / "a.csv", lines([("snp", "trait"), *rows]))).sample_ids) == 39
