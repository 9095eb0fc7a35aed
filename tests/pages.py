"""Runs a page's examples in order.

A block with a title is saved as that file. One with no language shows whole lines of what the last example printed.
Any other is executed.
"""

import io
import re
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

BLOCK = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
WALK_THROUGH = "## From imputed chromosomes to a replicated finding"
"""The end of the guide, which the pipeline's tests follow."""


def run_examples(text, page, environment):
    blocks, printed, names = BLOCK.findall(text), "", {"__name__": "__main__"}
    assert blocks
    for language, title, code in blocks:
        if title:
            Path(title).write_text(code)
        elif not language:
            assert f"\n{code}" in f"\n{printed}", f"{page} shows\n{code}\nbut its example printed\n{printed}"
        elif language == "python":
            with redirect_stdout(io.StringIO()) as output:
                exec(compile(code, page, "exec"), names)
            printed = output.getvalue()
        elif language != "text":
            assert language == "sh"
            command = ["bash", "-eo", "pipefail", "-c", code]
            done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            printed = done.stdout
            assert done.returncode == 0, printed
