import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions


def test_every_import_is_declared_and_numba_is_bounded(checkout):
    project = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]
    declared = {re.match(r"[\w-]+", line)[0]: line for line in project["dependencies"]}
    imported = set()
    for path in (checkout / "mdr_plugin").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {module.partition(".")[0] for module in modules}
    # The classifier and the conformance checks say what they need.
    imported -= {*sys.stdlib_module_names, "mdr_plugin", "sklearn", "pytest"}
    owners = packages_distributions()
    assert {owners[module][0].lower().replace("_", "-") for module in imported} <= declared.keys()
    assert "<" in declared["numba"] and "<" in declared["llvmlite"]
