"""What a saved model holds, for people and for scripts."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import polars as pl

from morrow.api.fitting import Fitted
from morrow.api.presenting import row_of
from morrow.api.table import Table
from morrow.core.errors import InputError
from morrow.core.model import Description
from morrow.io.text import counted
from morrow.store import open_saved

MOST_SHOWN = 3  # series, unless some are asked for
MOST_FORMS = 5


@dataclass(frozen=True)
class Inspection:
    header: list[str]
    descriptions: dict[str, Description]  # by id

    def lines(self) -> Iterator[str]:
        yield from self.header
        for name, description in self.descriptions.items():
            yield ""
            yield from description.lines(f"{name}: ")

    def table(self) -> Table:
        """A row for each coefficient and fact. Those that are words stand under `text`."""
        rows = [(name, *row) for name, one in self.descriptions.items() for row in _rows(one)]
        schema = dict.fromkeys(("id", "model", "name"), pl.String())
        numbers = dict.fromkeys(("value", "std_error"), pl.Float64())
        return Table(pl.DataFrame(rows, {**schema, **numbers, "text": pl.String}, orient="row"))


def inspect_saved(path: str | os.PathLike[str], series: Sequence[str]) -> Inspection:
    with open_saved(path) as saved:
        outline = saved.outline()
        wanted = [outline.ids[row_of(outline, name)] for name in series]
        wanted = wanted or outline.ids.head(MOST_SHOWN).to_list()
        forms: Counter[str] = Counter()
        found, fed = {}, 0
        for block in saved.blocks():
            with saved.blamed(InputError):
                forms.update(block.model.labels(block.learned))
                for name in block.dataset.ids.filter(block.dataset.ids.is_in(wanted)):
                    found[name] = Fitted.of(block).describe(name)
            fed = max(fed, int((block.dataset.panel.lengths - block.trained).max()))
    layout = outline.layout
    facts = {
        "Model": f"{saved.model}, for a horizon of {saved.task.horizon}, seed {saved.task.seed}",
        "Data": f"{outline.describe()} (first from {outline.source})",
        "Since estimation": counted(fed, "step") if fed else "",
        "Seasons": ", ".join(map(str, layout.periods or ())),
        "Regressors": ", ".join((*layout.known_names, *layout.past_names)),
        "Most used": "; ".join(f"{one} ({n:,})" for one, n in forms.most_common(MOST_FORMS))
        * (len(forms) > 1),
        "Shown": f"{len(wanted)} series; --series chooses others" * (len(outline) > len(wanted)),
    }
    header = [f"{name}: {text}" for name, text in facts.items() if text]
    return Inspection(header, {name: found[name] for name in wanted})


def _rows(description: Description) -> Iterator[tuple[object, ...]]:
    label = description.label
    for name, (value, error) in description.coefficients.items():
        yield label, name, value, error, None
    for name, fact in description.facts.items():
        number = isinstance(fact, Real)
        yield label, name, float(fact) if number else None, None, None if number else str(fact)
    for part in description.parts:
        yield from _rows(part)
