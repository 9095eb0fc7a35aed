"""The names that people give to columns of IDs."""

import re

_FAMILY = re.compile(r"fid|fam(ily)?id|family|pedigree(id)?")
_INDIVIDUAL = re.compile(
    r"[ie]?id|(sample|subject|subj|individual|indiv|ind|patient|participant|person|animal)s?(id|name|no|number)?"
)


def bare(name: str) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.casefold())


def is_family_name(name: str) -> bool:
    return bool(_FAMILY.fullmatch(bare(name)))


def is_id_name(name: str) -> bool:
    return is_family_name(name) or bool(_INDIVIDUAL.fullmatch(bare(name)))
