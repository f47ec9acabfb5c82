"""Can one model's figures all be true? "Impossible" says nothing of intent."""

from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

from xaudit.record.measures.discrimination import ACCURACY, RECALL, SPECIFICITY
from xaudit.verdicts.claims.fitting import Fit, Fitter
from xaudit.verdicts.claims.formulas import Figure, Tally, exact_values, gives, tallies_of
from xaudit.verdicts.claims.from_rounded import derived_claims
from xaudit.verdicts.claims.measures import KAPPA, OF_A_CLASS, WITHOUT_TRUE_NEGATIVES
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.readings import Meaning, Reading, Readings
from xaudit.verdicts.claims.ruling import Ruling, Rulings
from xaudit.verdicts.claims.stated import Claim, StatedSet

_EFFORT_FOR_VERDICTS = 1.5
_EFFORT_FOR_A_WAY_OUT = 0.02
_MANY_RUNS = 100
_TOO_LARGE_FOR_MANY_RUNS = 100_000  # cases; the runs together would exceed any stated count
_MILLION = 1_000_000
_NO_PROOF = "That does not verify it."


class Table:
    """The claims about one model on one test set, by position in the file."""

    def __init__(self, claims: dict[int, Claim], test_set: StatedSet) -> None:
        self.claims = claims
        self.test_set = test_set
        self.readings = Readings(claims, test_set)
        self.derived = derived_claims(self.readings)
        self.fitter = Fitter(self.readings, self._figure, _EFFORT_FOR_VERDICTS)
        self.fitted: Reading = {}  # the meanings that `rulings` has found to fit
        self.fitted_in_words: dict[int, str] = {}  # of the claims that could be read otherwise

    def cases_behind(self, position: int) -> int | None:
        """Those of which the claim is a count: under the reading that fits, or else under all."""
        if position in self.fitted:
            return self.denominator(self.fitted[position])
        cases, *others = set(map(self.denominator, self.readings.meanings(position)))
        return None if others else cases

    def as_read(self, position: int) -> Claim:
        """The claim as a run is to be asked: as an average, if the usual reading does not fit."""
        claim = self.claims[position]
        usual = self.readings.meanings(position)[0]
        meaning = self.fitted.get(position, usual)
        if meaning == usual:
            return claim
        if claim.of_class:
            return claim.model_copy(update={"metric": meaning.metric})
        if meaning.of == "all":
            return claim.model_copy(update={"average": None})
        if not isinstance(meaning.of, int):
            return claim.model_copy(update={"metric": meaning.metric, "average": meaning.of})
        if len(self.readings.classes) > max(2, meaning.of):
            return claim.model_copy(update={"of_class": self.readings.classes[meaning.of]})
        return claim  # which of two classes is the positive one, the run knows better

    def denominator(self, meaning: Meaning) -> int | None:
        """The number of cases of which the figure is a count, where that is known."""
        if meaning == (ACCURACY.name, "all"):
            return self.test_set.size
        if not isinstance(meaning.of, int):
            return None
        if meaning.metric == ACCURACY.name:
            return self.test_set.size
        counts = list(self.test_set.counts.values())
        if counts and meaning.metric == RECALL.name:
            return counts[meaning.of]
        if counts and meaning.metric == SPECIFICITY.name:
            return sum(counts) - counts[meaning.of]
        return None

    def pooled(self, claim: Claim, meaning: Meaning) -> Printed | None:
        """What the claim says of one matrix over all cases; None if it says nothing."""
        printed = claim.printed
        folds = self.test_set.folds
        if not folds:
            return None if printed.averaged else printed
        cases = self.denominator(meaning)
        if meaning.metric == ACCURACY.name:
            cases = self.test_set.size  # of which each kind of accuracy is a linear function
        if not cases:
            return None
        strata = self.test_set.counts.values() if self.test_set.counts else [cases]
        if all(stratum % folds == 0 for stratum in strata):
            return printed  # the mean over equal folds is the pooled figure
        # The mean weights each fold's rate by 1 / folds, and pooling by its size / cases. Sizes are
        # within 1 of cases / folds, so the two differ by at most folds / cases. Rounding that up to
        # millionths keeps the solver's coefficients small.
        slack = Fraction(ceil(Fraction(folds, cases) * _MILLION), _MILLION)
        return replace(printed, low=printed.low - slack, high=printed.high + slack)

    def _figure(self, position: int, meaning: Meaning) -> Figure:
        printed = self.pooled(self.claims[position], meaning)
        assert printed
        return Figure(meaning.metric, meaning.of, printed)

    def rulings(self) -> Rulings:
        """A ruling on every claim: by the simple rules first, whose reasons say the most."""
        if not self.test_set.size:
            unknown = Ruling("not_checkable", "The number of test cases is not stated.")
            return dict.fromkeys(self.claims, unknown)
        rulings: Rulings = {}
        for position in self.claims:
            ruling = self._out_of_reach(position)
            if ruling:
                rulings[position] = ruling
        if self.test_set.matrix:
            return rulings | self._against_the_stated_matrix(skipped=set(rulings))

        rulings = self._recalls_against_accuracy() | rulings
        for position in self.claims:
            ruling = self._as_a_count(position)
            if ruling:
                rulings[position] = ruling
        remaining = [position for position in self.claims if position not in rulings]
        return rulings | self._as_one_matrix(remaining)

    def _out_of_reach(self, position: int) -> Ruling | None:
        """Why one matrix of the stated cases need not give the figure."""
        claim = self.claims[position]
        if self.test_set.partial and claim.metric not in WITHOUT_TRUE_NEGATIVES:
            return Ruling("not_checkable", "It depends on cases whose number is not stated.")
        if any(self.pooled(claim, each) is None for each in self.readings.meanings(position)):
            return Ruling(
                "not_checkable", "It is a mean over runs, which need not be a whole count."
            )
        return None

    def _as_a_count(self, position: int) -> Ruling | None:
        """Why the figure cannot be a whole count of its cases, whatever it means."""
        claim = self.claims[position]
        if position in self.derived or self._out_of_reach(position):
            return None
        meanings = self.readings.meanings(position)
        for meaning in meanings:
            cases = self.denominator(meaning)
            if not cases:
                return None
            printed = self._figure(position, meaning).printed
            lowest_count = max(ceil(printed.low * cases), 0)
            if printed.allows(Fraction(lowest_count, cases)):
                return None

        cases = self.denominator(meanings[0])
        assert cases
        count = claim.printed.value * cases
        below = floor(count)
        above = ceil(count)
        return Ruling(
            "impossible",
            f"It is {float(count):,.1f} of {cases:,} cases, which is no whole count: "
            f"{below:,} is {below / cases:.3%} and {above:,} is {above / cases:.3%}. "
            "It could be true of another number of cases, or as a mean over folds or runs.",
        )

    def _recalls_against_accuracy(self) -> Rulings:
        """Accuracy is the mean of the recalls, weighted by the classes' sizes."""
        counts = list(self.test_set.counts.values())
        recalls = {
            self.readings.class_index(claim.of_class): claim.printed
            for claim in self.claims.values()
            if claim.metric == RECALL.name and claim.of_class and not claim.printed.bound
        }
        if not counts or len(recalls) < len(counts) or self.test_set.folds or self.test_set.partial:
            return {}

        mean = Fraction(0)
        low = Fraction(0)
        high = Fraction(0)
        for index, recall in recalls.items():
            share = Fraction(counts[index], sum(counts))
            mean += share * min(recall.value, Fraction(1))
            low += share * recall.low
            high += share * min(recall.high, Fraction(1))
        impossible = Ruling(
            "impossible",
            f"The classes' recalls average {float(mean):.2%}, which accuracy must equal. "
            "It could be true with other class sizes, or if they come from another run.",
        )
        rulings = {}
        for position, claim in self.claims.items():
            is_plain_accuracy = self.readings.meanings(position) == [(ACCURACY.name, "all")]
            if is_plain_accuracy and (claim.printed.low > high or claim.printed.high <= low):
                rulings[position] = impossible
        return rulings

    def _against_the_stated_matrix(self, skipped: set[int]) -> Rulings:
        """Each claim by itself, under the reading that most of them fit."""
        tallies = tallies_of(self.test_set.matrix)

        def fitting(reading: Reading) -> list[int]:
            tested = [position for position in reading if position not in skipped]
            return [each for each in tested if gives(tallies, self._figure(each, reading[each]))]

        rulings = {}
        for doubt in self.readings.doubts[len(tallies)]:
            reading = max(doubt, key=lambda reading: len(fitting(reading)))
            for position in fitting(reading):
                rulings[position] = self._fits(position, reading[position], "The stated matrix")
            for position in reading.keys() - rulings.keys() - skipped:
                rulings[position] = self._misfit(position, reading[position], tallies)
        return rulings

    def _misfit(self, position: int, meaning: Meaning, tallies: list[Tally]) -> Ruling:
        if position in self.derived:
            return self._follows_from_others(position)
        value = exact_values(meaning.metric, meaning.of, tallies)[0]
        reading = self.readings.in_words(position, meaning)
        reason = f"The stated matrix gives {float(value):.6g}"
        if reading:
            reason += f" as {reading}, and no other reading fits more of the figures"
        return Ruling("impossible", f"{reason}.")

    def _as_one_matrix(self, positions: list[int]) -> Rulings:
        """Set conflicts aside one by one, until some confusion matrix gives all that remains."""
        conflicts = []
        fit = Fit(True)
        while positions:
            fit = self.fitter.fit(positions)
            if fit.exists:
                break
            # A figure that follows from others stands or falls with them.
            essential = [position for position in positions if position not in self.derived]
            fit = self.fitter.fit(essential) if essential else Fit(True)
            if fit.exists is not False:
                break
            conflict = self.fitter.minimal_conflict(essential)
            conflicts.append(conflict)
            positions = [position for position in positions if position not in conflict]

        rulings = {position: self._given(fit, position) for position in positions}
        for conflict in conflicts:
            ruling = Ruling("impossible", self._describe_conflict(conflict))
            rulings |= dict.fromkeys(conflict, ruling)
        return rulings

    def _given(self, fit: Fit, position: int) -> Ruling:
        """The ruling on a claim that is in no conflict."""
        if not fit.exists:
            return Ruling("not_checkable", "The search for a confusion matrix reached its limit.")
        source = f"Some confusion matrix of {self.test_set.size:,} cases"
        if not self.test_set.names and len(fit.tallies) > max(2, len(self.readings.classes)):
            source += f" in {len(fit.tallies)} classes"
        if position in fit.reading:
            return self._fits(position, fit.reading[position], source)
        meaning, *others = self.readings.meanings(position)
        if fit.tallies and not others and gives(fit.tallies, self._figure(position, meaning)):
            return self._fits(position, meaning, source)
        return self._follows_from_others(position)

    def _fits(self, position: int, meaning: Meaning, source: str) -> Ruling:
        self.fitted[position] = meaning
        reading = self.readings.in_words(position, meaning)
        if not reading:
            return Ruling("consistent", f"{source} gives it. {_NO_PROOF}")
        self.fitted_in_words[position] = reading
        return Ruling("consistent", f"{source} gives it, read as {reading}. {_NO_PROOF}")

    def _follows_from_others(self, position: int) -> Ruling:
        reading = self.derived[position]
        self.fitted_in_words[position] = reading
        return Ruling("consistent", f"It fits if it was computed as {reading}. {_NO_PROOF}")

    def _brief_fitter(self) -> Fitter:
        return Fitter(self.readings, self._figure, _EFFORT_FOR_A_WAY_OUT)

    def _describe_conflict(self, conflict: list[int]) -> str:
        """Name the claims, and each assumption without which they could be true."""
        size = self.test_set.size
        assert size
        claims = [self.claims[position] for position in conflict]
        ways = []
        if len(conflict) > 1 and self.fitter.budget.left > 0:  # else it may not be the smallest
            ways.append("without any one of them")
        if self.test_set.counts and self._brief_fitter().fit(conflict, any_class_sizes=True).exists:
            ways.append("with other class sizes")
        if (
            size < _TOO_LARGE_FOR_MANY_RUNS
            and self._brief_fitter().fit(conflict, runs=_MANY_RUNS).exists
        ):
            ways.append("as a mean over many runs")
        if not self.test_set.names:
            ways.append("with more classes than were tried")
        if len(self.test_set.names) != 2 and any(claim.metric == KAPPA for claim in claims):
            ways.append("if kappa is weighted")
        positive = self.readings.positive
        if positive and any(claim.is_unnamed and claim.metric in OF_A_CLASS for claim in claims):
            ways.append(f"if not about the class '{positive}'")

        reason = f"No confusion matrix of {size:,} cases gives"
        if any(len(self.readings.meanings(position)) > 1 for position in conflict):
            reason += ", under any usual reading"
        reason += f": {'; '.join(map(str, claims))}."
        if ways:
            reason += f" They could be true {', or '.join(ways)}."
        return reason
