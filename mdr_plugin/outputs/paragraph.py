"""Sentences with numbered references."""

from dataclasses import dataclass, field

from mdr_plugin.core.dataset import Credit


@dataclass
class Methods:
    sentences: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)

    def say(self, *sentences: str) -> None:
        self.sentences += sentences

    def cite(self, reference: str) -> str:
        self.references += [reference] * (reference not in self.references)
        return f"[{self.references.index(reference) + 1}]"

    def credit(self, credit: Credit | None, plain: str = "") -> None:
        """Say a plugin's own sentence, or else the plain one, with the plugin's citation."""
        sentence = (credit and credit.sentence) or plain
        if credit and credit.citation:
            sentence = f"{sentence.removesuffix('.')} {self.cite(credit.citation)}"
        if sentence:
            self.say(sentence if sentence.endswith((".", "?", "!")) else f"{sentence}.")
