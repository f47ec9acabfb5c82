"""The usual ways to read a table. Its claims are impossible only if they are so under each."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, get_args

from xaudit.data.tables.classes import class_key, find_class
from xaudit.record.measures.discrimination import ACCURACY, BALANCED_ACCURACY, F1, PRECISION, RECALL
from xaudit.verdicts.claims.formulas import Scope
from xaudit.verdicts.claims.measures import NO_INFORMATION_RATE, OF_A_CLASS
from xaudit.verdicts.claims.stated import Average, Claim, StatedSet

_POSITIVE_NAMES = ("positive", "1", "yes", "true")
_MORE_CLASSES = 3  # tried beyond those named, where the file does not list them
_AVERAGES: tuple[Average, ...] = get_args(Average)
_AVERAGE_IN_WORDS = {
    "macro": "the mean over the classes",
    "weighted": "the mean over the classes, weighted by their sizes",
    "micro": "the micro average",
}


class Meaning(NamedTuple):
    """What a claim is taken to be a figure of."""

    metric: str
    of: Scope


Reading = dict[int, Meaning]  # by the claim's position in the file
Doubt = list[Reading]  # the ways to read some claims that go together, the most usual first


class Readings:
    """What the claims about one model on one test set may mean.

    Args:
        claims: By position in the file.
        test_set: What is stated of their cases.
    """

    def __init__(self, claims: Mapping[int, Claim], test_set: StatedSet) -> None:
        self.claims = claims
        self.test_set = test_set
        self.classes = self._known_classes()
        self.positive = find_class(test_set.positive, self.classes) if test_set.positive else None
        self.doubts = {count: self._doubts(count) for count in self._class_counts()}

    def _known_classes(self) -> list[str]:
        if self.test_set.names:
            return self.test_set.names
        named = [claim.of_class for claim in self.claims.values() if claim.of_class]
        one_spelling_each = {class_key(name): name for name in named}
        return list(one_spelling_each.values())

    def _class_counts(self) -> range:
        """How many classes there may be."""
        if self.test_set.names:
            return range(len(self.classes), len(self.classes) + 1)
        fewest = max(2, len(self.classes))
        return range(fewest, fewest + _MORE_CLASSES + 1)

    def class_index(self, name: str) -> int:
        """The position of a class. Its own spelling comes first, as "Aa" is not always "aa"."""
        if name in self.classes:
            return self.classes.index(name)
        return self.classes.index(str(find_class(name, self.classes)))

    def meanings(self, position: int) -> list[Meaning]:
        """All that one claim may mean, the most usual first."""
        found = [
            reading[position]
            for doubts in self.doubts.values()
            for doubt in doubts
            if position in doubt[0]
            for reading in doubt
        ]
        return list(dict.fromkeys(found))

    def in_words(self, position: int, meaning: Meaning) -> str | None:
        """How the claim was read, or None if it leaves no doubt."""
        if len(self.meanings(position)) == 1:
            return None
        claim = self.claims[position]
        if meaning.of == "all":
            if meaning.metric == BALANCED_ACCURACY.name:
                return "the mean of the classes' recalls"
            return f"the {meaning.metric} of the whole matrix"

        measure = meaning.metric.replace("_", " ")
        if meaning.metric not in OF_A_CLASS:
            measure += " against the rest"
        if isinstance(meaning.of, int):
            if meaning.of >= len(self.classes):
                return "that of one class"
            name = self.classes[meaning.of]
            return f"the class's {measure}" if claim.of_class else f"that of '{name}'"
        average = _AVERAGE_IN_WORDS[meaning.of]
        if claim.metric in OF_A_CLASS:
            return average
        return f"each class's {measure}, taken as {average}"

    def _doubts(self, class_count: int) -> list[Doubt]:
        """Each claim is in one doubt. The first has those that can be read in one way only."""
        certain: Reading = {}
        unnamed = []
        alike: dict[tuple[str, Average | None, bool], list[int]] = defaultdict(list)
        for position, claim in self.claims.items():
            if claim.metric in OF_A_CLASS and claim.is_unnamed:
                unnamed.append(position)
            else:
                alike[claim.metric, claim.average, bool(claim.of_class)].append(position)

        doubts = [self._of_unnamed(unnamed, class_count)]
        for positions in alike.values():
            by_claim = [self._definitions(self.claims[each], class_count) for each in positions]
            ways = zip(*by_claim, strict=True)
            doubts.append([dict(zip(positions, way, strict=True)) for way in ways])
        for doubt in doubts:
            if len(doubt) == 1:
                certain |= doubt[0]
        return [[certain], *(doubt for doubt in doubts if len(doubt) > 1)]

    def _definitions(self, claim: Claim, class_count: int) -> list[Meaning]:
        """What authors mean by the claim's measure."""
        metric = claim.metric
        of: Scope = "all"
        if claim.of_class:
            of = self.class_index(claim.of_class)
        elif claim.average:
            of = claim.average
        meanings = [Meaning(metric, of)]
        if claim.is_verbatim or metric in OF_A_CLASS or metric == NO_INFORMATION_RATE:
            return meanings

        if claim.average:
            # A row of averages often holds the plain figure.
            position = 0 if claim.average == "micro" or metric == BALANCED_ACCURACY.name else 1
            meanings.insert(position, Meaning(metric, "all"))
        if metric == ACCURACY.name:
            if of not in ("all", "micro", "weighted"):  # those recalls are the plain accuracy
                meanings.append(Meaning(RECALL.name, of))
            if claim.is_unnamed:
                meanings += self._accuracy_as_a_mean(class_count)
        elif claim.is_unnamed and class_count > 2:
            meanings += [Meaning(metric, average) for average in _AVERAGES]
        if claim.is_unnamed and self.positive and len(self.classes) > 2:
            meanings.append(Meaning(metric, self.class_index(self.positive)))
        return meanings

    def _accuracy_as_a_mean(self, class_count: int) -> list[Meaning]:
        """Among other averages, or under the classes' accuracies, it may be an average too."""
        claims = self.claims.values()
        by_class = any(claim.metric == ACCURACY.name and claim.of_class for claim in claims)
        averages = any(claim.metric in OF_A_CLASS and not claim.of_class for claim in claims)
        meanings = []
        # A `positive` class speaks for two classes, unless more are named.
        classes = len(self.classes) if self.test_set.positive else class_count
        if classes > 2 and (by_class or averages):
            meanings += [Meaning(ACCURACY.name, "macro"), Meaning(ACCURACY.name, "weighted")]
        if by_class:
            meanings.append(Meaning(RECALL.name, "macro"))
        return meanings

    def _of_unnamed(self, positions: list[int], class_count: int) -> Doubt:
        """The figures that name neither a class nor an average are read alike.

        Only precision and F1, and a "recall" beside them, may be averaged while the rest are not:
        scikit-learn gives those, and authors work out sensitivity and specificity themselves.
        """
        metric_at = {position: self.claims[position].metric for position in positions}
        if not positions:
            return [{}]
        scopes = self._scopes(class_count)
        doubt = [{at: Meaning(metric, of) for at, metric in metric_at.items()} for of in scopes]
        if self.positive:
            return doubt

        averaged = [at for at, metric in metric_at.items() if metric in (PRECISION.name, F1.name)]
        with_recall = averaged + [at for at in positions if self.may_be_averaged_recall(at)]
        for of_the_rest in doubt[:2]:  # either of two classes, or the usual averages over more
            for average in ("weighted", "macro"):
                for mixed in (averaged, with_recall):
                    reading = of_the_rest | {at: Meaning(metric_at[at], average) for at in mixed}
                    if reading not in doubt:
                        doubt.append(reading)
        return doubt

    def may_be_averaged_recall(self, position: int) -> bool:
        """Whether the claim may be an average even where specificity is of one class."""
        claim = self.claims[position]
        if self.positive or claim.metric != RECALL.name or claim.is_called_sensitivity:
            return False
        return any(
            each.metric == PRECISION.name and each.is_unnamed for each in self.claims.values()
        )

    def _scopes(self, class_count: int) -> list[Scope]:
        """What a figure that names neither a class nor an average may be of."""
        if self.positive:
            return [self.class_index(self.positive)]
        # Classes without a name are all alike, so one of them is enough.
        classes = list(range(min(class_count, len(self.classes) + 1)))
        if class_count > 2:
            return [*_AVERAGES, *classes]
        classes = [0, 1]
        if self.classes[1:] and class_key(self.classes[1]) in _POSITIVE_NAMES:
            classes.reverse()
        return [*classes, *_AVERAGES]
