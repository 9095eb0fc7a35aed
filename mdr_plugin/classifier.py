"""MDR as a scikit-learn estimator. It needs the `sklearn` extra."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from mdr_plugin import api
from mdr_plugin.core.contingency import ratio
from mdr_plugin.core.dataset import MAX_LEVELS, MISSING, Account, Dataset, Factor, Phenotype, Tally, pack
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.labellers import Ratio
from mdr_plugin.plugins.measure import Floats
from mdr_plugin.plugins.options import build
from mdr_plugin.plugins.settings import Settings

_FOLDS = 5
"""By default; fewer if a class has fewer samples, as it may within an outer cross-validation."""
_SMALLEST_MARGIN = 1e-9


class MDRClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Finds the best combination of categorical features, and predicts from the risk of its cells.

    Each distinct value of a feature is a level, and NaN is missing. The second of `classes_` is the case.
    Parameters are those of `mdr_plugin.run`, whose other keywords go in `options`. `default_label` is predicted for
    a sample with a missing value or in an unseen or unlabelled cell; by default it is the first class.

    Fitting sets `result_`, `model_` (with its cells) and `features_` (the indices of the model's features).
    """

    def __init__(
        self,
        order: int | str = "1-2",
        *,
        measure: Any = "nmi",
        labeller: Any = "ratio",
        validation: Any = "cv",
        tie: str = "high",
        default_label: Any = None,
        permutations: int = 0,
        seed: int = 1,
        threads: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.order = order
        self.measure = measure
        self.labeller = labeller
        self.validation = validation
        self.tie = tie
        self.default_label = default_label
        self.permutations = permutations
        self.seed = seed
        self.threads = threads
        self.options = options

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        status = self._encode(labels)
        names = [str(name) for name in getattr(self, "feature_names_in_", [f"x{i}" for i in range(values.shape[1])])]
        keywords = {name: getattr(self, name) for name in ("measure", "labeller", "validation", "permutations", "seed")}
        keywords |= {} if self.tie == "high" else {"tie": self.tie}
        # With no p-values to guard, rows may repeat, as they do in a bootstrap.
        keywords["kinship"] = "auto" if self.permutations else "none"
        dataset = _dataset(values, names, Phenotype("y", status, case=str(self.classes_[1])))
        keywords |= {"order": self._orders_within(len(names)), "threads": self.threads, **(self.options or {})}
        if self.validation == "cv" and "fold_file" not in keywords:
            rarest = int(np.bincount(status.astype(int)).min())
            keywords.setdefault("folds", max(2, min(_FOLDS, rarest)))
        self.result_ = api.run(dataset, **keywords)
        self.model_ = self.result_.model((self.result_.best or self.result_.leaders()[-1]).factors)
        self.features_ = np.array([names.index(name) for name in self.model_.factors])
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score each sample by its cell, from -1 (only controls) to 1 (only cases); high risk is above 0."""
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        self._refuse_dosages(values)
        margins = self._margins()
        default = _SMALLEST_MARGIN if self.default_label == self.classes_[1] else -_SMALLEST_MARGIN
        return np.array([margins.get(tuple(cell), default) for cell in values[:, self.features_].tolist()])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        high = self.decision_function(X) > 0
        return self.classes_[high.astype(int)]

    def transform(self, X: ArrayLike) -> NDArray[np.int64]:
        """Construct MDR's one feature: 1 for high risk, 0 for low."""
        return (self.decision_function(X) > 0).astype(np.int64)[:, None]

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(["mdr_risk"], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _refuse_dosages(self, values: Floats) -> None:
        """An unseen whole number is a rare level. A fraction would match no cell, for nearly every sample."""
        for name, column in zip(self.model_.factors, values[:, self.features_].T, strict=True):
            levels = [float(level) for level in self.result_.factor(name).levels if not level.startswith("unseen")]
            if len(strays := column[(column % 1 > 0) & ~np.isin(column, levels)]):
                raise InputError(
                    f"The feature {name} has the value {strays[0]:g}, but was fitted with "
                    f"{', '.join(f'{level:g}' for level in levels)}. Round dosages to hard calls first."
                )

    def _encode(self, labels: NDArray[Any]) -> Floats:
        check_classification_targets(labels)
        if (kind := type_of_target(labels, input_name="y")) != "binary":
            raise InputError(f"Only binary classification is supported. The type of the target is {kind}.")
        self.classes_, status = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has one class; MDR needs cases and controls.")
        if self.default_label is not None and self.default_label not in self.classes_.tolist():
            raise UsageError(f"default_label is {self.default_label!r}; give one of {self.classes_.tolist()}.")
        return status.astype(float)

    def _orders_within(self, features: int) -> str:
        """A range of orders stops at the number of features, which an earlier step of a pipeline may have cut."""
        orders = Settings(order=str(self.order)).orders
        if orders[0] > features:
            raise InputError(f"order is {self.order}, but n_features = {features}. Lower the order.")
        return f"{orders[0]}-{min(orders[-1], features)}"

    def _margins(self) -> dict[tuple[float, ...], float]:
        cells = [cell for cell in self.model_.cells if cell.risk]
        cases, controls = np.array([(cell.cases, cell.controls) for cell in cells], float).reshape(-1, 2).T
        expected = controls * self._boundary(cases, controls, np.array([cell.risk == "high" for cell in cells], bool))
        sizes = np.maximum(np.abs(ratio(cases - expected, cases + expected)), 2 * _SMALLEST_MARGIN)
        # The sign is the result's own label, which settles ties.
        return {
            tuple(map(float, cell.levels)): size if cell.risk == "high" else -size
            for cell, size in zip(cells, sizes.tolist(), strict=True)
        }

    def _boundary(self, cases: Floats, controls: Floats, high: NDArray[np.bool_]) -> float:
        """Return the ratio of cases to controls at which low turns to high, so that scores rise with risk."""
        options = self.result_.options
        if options["labeller"] == Ratio.name:
            cut = build(Ratio, options).cut
            return float((cut and cut.threshold) or cases.sum() / max(controls.sum(), 1))
        shares = cases / (cases + controls)
        share = (shares[high].min(initial=1) + shares[~high].max(initial=0)) / 2
        return float(share / max(1 - share, _SMALLEST_MARGIN))


def _dataset(values: Floats, names: list[str], phenotype: Phenotype) -> Dataset:
    """Take the values as they are. The reader of tables would treat some codes as missing, and leave out columns."""
    calls = np.full(values.T.shape, MISSING, np.uint8)
    factors, exposures = [], {}
    for index, (name, column) in enumerate(zip(names, values.T, strict=True)):
        known = ~np.isnan(column)
        levels, codes = np.unique(column[known], return_inverse=True)
        if len(levels) > MAX_LEVELS:
            raise InputError(
                f"The feature {name} has {len(levels)} values, and the most is {MAX_LEVELS}. Bin it first."
            )
        calls[index, known] = codes
        labels = [repr(level).removesuffix(".0") for level in levels.tolist()]
        labels += [f"unseen {code}" for code in range(len(levels), 3)]  # A packed factor has three levels.
        factors.append(Factor(name, tuple(labels), "variant" if len(levels) <= 3 else "exposure"))
        if len(levels) > 3:
            exposures[index] = calls[index]
    account = Account(Tally(len(values), {}, len(values)), Tally(len(names), {}, len(names)))
    return Dataset([str(row + 1) for row in range(len(values))], factors, pack(calls), account, phenotype, exposures)
