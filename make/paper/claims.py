"""The claims of Cullen et al. (2018), and how each is judged from a result's tables."""

import csv
from dataclasses import dataclass
from math import nan
from pathlib import Path

Row = dict[str, str]
MORE, LESS, SAME = 1, -1, 0


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def number(cell: str) -> float:
    return nan if cell == "n/a" else float(cell)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def verdict(claimed: int, found: Estimate) -> str:
    """A difference holds if its 95% interval lies on the claimed side of zero."""
    if not found.low <= found.high:
        return "untested: too few values"
    side = MORE if found.low > 0 else LESS if found.high < 0 else SAME
    if side == claimed:
        return "holds"
    if claimed == SAME:
        return "does not hold: they differ"
    return "does not hold: " + ("no clear difference" if side == SAME else "the reverse")


@dataclass(frozen=True)
class Claim:
    """A measure of the first group against the second; with `group`, of that one against zero."""

    text: str
    figure: str
    run: str
    measure: str
    claimed: int
    group: str = ""

    def estimate(self, folder: Path) -> Estimate:
        if not self.group:
            found = self.between(read_table(folder / "comparison.tsv"))
            return found[0] if found else Estimate(nan, nan, nan)  # a group lacks the measure
        (row,) = (
            row
            for row in read_table(folder / "periods.tsv")
            if row["group"] == self.group
            and f"{row['measure']}_{row['period']}_change".replace(" ", "_") == self.measure
        )
        return Estimate(*(number(row[key]) for key in ("change", "change_low", "change_high")))

    def between(self, rows: list[Row]) -> list[Estimate]:
        return [
            Estimate(*(number(row[key]) for key in ("d", "d_low", "d_high")))
            for row in rows
            if row["measure"] == self.measure
        ]

    def swept(self, folder: Path) -> list[Estimate]:
        """Its estimate in each cell of a sweep."""
        if not self.group:
            return self.between(read_table(folder / "sweep_comparison.tsv"))
        return [
            Estimate(*(number(row[key]) for key in ("mean", "low", "high")))
            for row in read_table(folder / "sweep.tsv")
            if (row["measure"], row["group"]) == (self.measure, self.group)
        ]


TESTS = "anhedonia-tests"
CLAIMS = [
    Claim("Free-energy agents outscore reward-only agents", "2c", "epistemic", "reward", MORE),
    Claim("They end episodes sooner", "2", "epistemic", "tics", LESS),
    Claim("They learn more of the true B", "2a", "epistemic", "learned", MORE),
    Claim("Agents match people from episode 12 on", "3", "humans-people", "tics_after", SAME),
    Claim(
        "6-state agents improve by episodes 36-40",
        "4a",
        "ageing",
        "tics_late_2_change",
        LESS,
        "6 states",
    ),
    Claim("10-state agents do too", "4a", "ageing", "tics_late_2_change", LESS, "10 states"),
    Claim("6 states do better in episodes 2-5", "4a", "ageing", "tics_early_1", LESS),
    Claim("10 states improve more by episodes 36-40", "4a", "ageing", "tics_late_2_change", MORE),
    Claim("10 states do better in episodes 36-40", "4a", "ageing", "tics_late_2", MORE),
    Claim("10 states do better on average", "4a", "ageing", "tics", MORE),
    Claim("Older people do better in episodes 2-5", "4b", "ageing-people", "tics_early_1", LESS),
    Claim("Younger people do better on average", "4b", "ageing-people", "tics", MORE),
    Claim("Motivated agents outscore anhedonic agents", "5a", TESTS, "reward", MORE),
    Claim("Anhedonic agents still learn", "5a", TESTS, "reward_late_change", MORE, "anhedonic"),
    Claim("They catch up by episodes 57-64", "5a", TESTS, "reward_late", SAME),
    Claim(
        "The second potential shrinks with learning (motivated)",
        "5b",
        TESTS,
        "rms_epoch_2_late_change",
        LESS,
        "motivated",
    ),
    Claim("So does the third", "5b", TESTS, "rms_epoch_3_late_change", LESS, "motivated"),
    Claim(
        "The second shrinks sooner in anhedonic agents (decisions 20-25)",
        "5b",
        TESTS,
        "rms_epoch_2_middle_change",
        MORE,
    ),
    Claim("The same, judged late (decisions 96-127)", "5b", TESTS, "rms_epoch_2_late_change", MORE),
    Claim("Anhedonic BOLD is more protracted (30-90 s)", "5c", TESTS, "bold_late", LESS),
    Claim(
        "Motivated BOLD rises again near 22 s", "5c", TESTS, "bold_second_change", MORE, "motivated"
    ),
    Claim("It does so more than anhedonic BOLD", "5c", TESTS, "bold_second_change", MORE),
]
