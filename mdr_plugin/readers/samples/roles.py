"""Gives the columns of the samples' files their roles: phenotype, covariate, stratum, exposure, set or time."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mdr_plugin.core.dataset import Account, Factor
from mdr_plugin.core.errors import InputError, UsageError
from mdr_plugin.readers.options import ReadOptions
from mdr_plugin.readers.samples.covariates import SampleColumn, find_columns
from mdr_plugin.readers.samples.phenotype import has_usual_name
from mdr_plugin.readers.samples.sample_tables import SampleTable


def names_in(sources: Sequence[SampleColumn]) -> list[str]:
    return [name for _, name in sources]


def _one_column(sample_tables: Sequence[SampleTable], name: str | None, flag: str, advice: str) -> list[SampleColumn]:
    found = find_columns(sample_tables, [name] if name else [], flag)
    if len(found) > 1:
        raise UsageError(f"{flag} is {name!r}; give one column{advice}.")
    return found


def _namesake(sample_tables: Sequence[SampleTable], name: str) -> SampleColumn | None:
    return next(((sample_table, found) for sample_table in sample_tables if (found := sample_table.find(name))), None)


class Roles(NamedTuple):
    """The columns that the options name."""

    factors: list[SampleColumn]
    strata: list[SampleColumn]
    covariates: list[SampleColumn]
    categorical: list[SampleColumn]
    sets: list[SampleColumn]
    times: list[SampleColumn]

    @classmethod
    def find(cls, sample_tables: Sequence[SampleTable], options: ReadOptions) -> "Roles":
        factors = find_columns(sample_tables, options.factor, "--factor")
        factors.sort(key=lambda source: list(source[0].samples.columns).index(source[1]))
        strata = _one_column(sample_tables, options.strata, "--strata", ", and the others with --categorical")
        sets = _one_column(sample_tables, options.matched, "--matched", ", whose value the members of a set share")
        times = _one_column(sample_tables, options.time, "--time", ", of the time from entry")
        categorical = find_columns(sample_tables, options.categorical, "--categorical")
        covariates = find_columns(sample_tables, [*options.covar_name, *options.categorical], "--covar-name")
        for flag, own, others in (("--matched", sets, []), ("--time", times, factors)):
            for role, columns in (("the strata", strata), ("a covariate", covariates), ("an exposure", others)):
                if own and own[0][1] in names_in(columns):
                    raise UsageError(f"{own[0][1]} is given to {flag}, so it cannot be {role} as well. Drop one.")
        return cls(factors, strata, covariates, categorical, sets, times)

    @property
    def names(self) -> list[str]:
        return names_in(self.factors + self.strata + self.covariates + self.sets + self.times)

    def with_rest_of(self, sample_table: SampleTable, phenotype: str | None) -> "Roles":
        """Make a covariate of each column that has no other role."""
        others = names_in(self.factors + self.strata + self.sets + self.times)
        taken = {name.casefold() for name in (*others, phenotype or "")}
        rest = [(sample_table, name) for name in sample_table.phenotypes if name.casefold() not in taken]
        if not rest and not self.names:
            raise InputError(
                f"{sample_table.source} holds no covariate beside its IDs and the phenotype; check --covar."
            )
        return self._replace(covariates=rest + [one for one in self.covariates if one[1] not in names_in(rest)])

    def with_strata(self, source: SampleColumn) -> "Roles":
        """Adjust for a column within its levels, or as a covariate if the strata are taken."""
        if source[1] in names_in(self.strata + self.covariates + self.sets + self.times):
            return self
        return self.with_covariate(source, True) if self.strata else self._replace(strata=[source])

    def with_covariate(self, source: SampleColumn, categorical: bool) -> "Roles":
        known = source[1] in names_in(self.strata + self.covariates + self.sets + self.times)
        return self._replace(
            covariates=self.covariates + [source] * (not known), categorical=self.categorical + [source] * categorical
        )


@dataclass(frozen=True)
class Fitted:
    """What a saved model was fitted with, so that another cohort is read in the same way."""

    factors: Sequence[Factor]
    phenotype: str
    case: str | None
    covariates: Sequence[str]
    strata: str | None
    options: Mapping[str, Any]
    time: str | None = None
    matched: str | None = None
    sought: Sequence[Factor] = ()
    """Variants that the background should hold too, so that the samples can be compared with another cohort's."""

    def is_its_phenotype(self, name: str, packed: Account | None = None) -> bool:
        """Is a genotype file's own phenotype this one? PLINK's names for the column say nothing of what it holds."""
        if ("pheno" in self.options) != bool(packed and "pheno" in packed.options):
            return name.casefold() == self.phenotype.casefold() and not re.fullmatch(r"PHENO(TYPE|\d+)", name)
        return name.casefold() == self.phenotype.casefold() or (has_usual_name(name) and has_usual_name(self.phenotype))

    def doubt(self, name: str, source: str) -> str:
        return (
            f"The model is of {self.phenotype}, which {name} in {source} may not be. "
            f"Give --pheno, or --pheno-name {name!r} if it is."
        )

    def reading(self, options: ReadOptions, pheno: SampleTable) -> ReadOptions:
        """Add the model's options to the user's, and choose its phenotype if there is a column of that name."""
        inherited, chosen = ["missing_covar"], dict[str, Any]()
        name = pheno.find(self.phenotype)
        if name and not options.pheno_name and (options.pheno or self.is_its_phenotype(name)):
            chosen["pheno_name"] = name
            inherited += ["missing_pheno"] + ["quantitative"] * (options.case is None)
            # A word means the same in both cohorts, but 1 is a case beside 0 and a control beside 2.
            if self.case and not self.case.isdigit() and options.case is None and not options.quantitative:
                inherited += ["case", "control"]
        recalled = {name: value for name, value in self.options.items() if name in inherited}
        return replace(
            options, **{name: value for name, value in (recalled | chosen).items() if not getattr(options, name)}
        )

    def with_design(self, roles: Roles, sample_tables: Sequence[SampleTable]) -> Roles:
        """Add the model's matched sets or times, if this cohort has them and the user has named neither."""
        name = None if roles.sets or roles.times else self.matched or self.time
        source = _namesake(sample_tables, name) if name else None
        if source is None or source[1] in names_in(roles.strata + roles.covariates):
            return roles
        return roles._replace(sets=[source]) if self.matched else roles._replace(times=[source])

    def adjusting(self, roles: Roles, sample_tables: Sequence[SampleTable], phenotype: str) -> Roles:
        """Add those of the model's covariates and strata that this cohort has."""
        coded = self._coded(sample_tables)
        for name in (*self.covariates, *filter(None, [self.strata])):
            source = _namesake(sample_tables, name)
            if source and source[1] != phenotype:
                is_strata = name == self.strata
                roles = roles.with_strata(source) if is_strata else roles.with_covariate(source, source[1] in coded)
        return roles

    def _coded(self, sample_tables: Sequence[SampleTable]) -> Collection[str]:
        names = []
        for entry in ",".join(self.options.get("categorical", ())).split(","):
            try:
                names += names_in(find_columns(sample_tables, [entry.strip()], "--categorical"))
            except InputError:
                continue  # The prediction names the covariates that this cohort lacks.
        return names
