"""Figures from several rounds, as ratios with their spread."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str = ""  # More is better for "/s", and less for any other.


def spread_json(values: Sequence[float]) -> dict[str, object]:
    return {"median": statistics.median(values), "least": min(values), "most": max(values),
            "rounds": values}


def number_text(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread_text(values: Sequence[float]) -> str:
    median, least, most = map(number_text, (statistics.median(values), min(values), max(values)))
    return median if len(values) == 1 else f"{median} ({least} to {most})"


class Report:
    """A ratio is of two figures from the same round, and is above 1 where Rota is better."""

    def __init__(self, peer: str | None) -> None:
        self.peer = peer
        self.figures: dict[Measure, dict[str, list[float]]] = defaultdict(dict)

    def add(self, measure: Measure, system: str, value: float) -> None:
        self.figures[measure].setdefault(system, []).append(value)

    def ratios(self, measure: Measure) -> dict[str, list[float]]:
        figures = self.figures[measure]
        if self.peer is None or self.peer not in figures:
            return {}
        return {system: [own / peers if measure.unit == "/s" else peers / own
                         for own, peers in zip(values, figures[self.peer])]
                for system, values in figures.items() if system != self.peer}

    def as_json(self) -> dict[str, object]:
        def with_rounds(systems: dict[str, list[float]]) -> dict[str, object]:
            return {name: spread_json(values) for name, values in systems.items()}

        return {measure.name: {"unit": measure.unit, "figures": with_rounds(figures),
                               "ratios": with_rounds(self.ratios(measure))}
                for measure, figures in self.figures.items()}

    def as_table(self) -> str:
        """In Markdown, for docs/performance.md."""
        rows = [{"": ", ".join(filter(None, (measure.name, measure.unit)))}
                | {system: spread_text(values) for system, values in figures.items()}
                | {f"ratio, {system}": spread_text(values)
                   for system, values in self.ratios(measure).items()}
                for measure, figures in self.figures.items()]
        titles = list(dict.fromkeys(title for row in sorted(rows, key=len)[::-1] for title in row))
        cells = [titles, *([row.get(title, "") for title in titles] for row in rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells)]
        cells.insert(1, ["-" * width for width in widths])
        return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
