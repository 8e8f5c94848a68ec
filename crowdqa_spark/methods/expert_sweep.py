"""The `expert` model's pass over a question block: answers to histograms, and inferences back to participants."""

import numpy as np

from crowdqa_spark.engine.block import NO_KEY, SUREST, Array, Block, Chunk
from crowdqa_spark.engine.model import QuestionStep, Shared, Sums
from crowdqa_spark.methods.expert_grid import HIGHEST_ABILITY, LOWEST_ABILITY, Grid, Inference
from crowdqa_spark.methods.posterior import RULED_OUT, cautious_softmax

# Large enough to hide NumPy's cost for each call, and small enough to stay in the cache.
CHUNK_ENTRIES, CHUNK_ANSWERS = 1_000_000, 100_000
SLOPE_UNIT = np.float32(1 / 32_000)  # slopes lie between −1 and 1, and wait for the next round as int16
GRADE_TERMS = np.linspace(-1, 1, SUREST + 1) ** np.array([[1], [2]])  # confidence adds a parabola in its grade


class Sweep:
    def __init__(self, block: Block, weights: Array, last_slopes: Array | None, shared: Shared, inertia: float) -> None:
        self.block, self.shared, self.last_slopes, self.inertia = block, shared, last_slopes, inertia
        # Pairs are held as complex numbers, each skill beside its evidence, so that an answer costs one cache miss.
        self.pairs = np.zeros(2 * block.participants, np.complex64)
        self.pairs[::2] = np.ascontiguousarray(weights[:, :2], np.float32).view(np.complex64).ravel()
        self.boost = (shared["confidence"] @ GRADE_TERMS).astype(np.float32) if shared["has_confidence"] else None
        self.scores = np.empty(block.cells, np.float32)
        self.slopes = np.empty(len(block.slot), np.int16)

    def run(self) -> QuestionStep:
        """The evidence is each participant's pull and information on θ, and what their confidence added in all."""
        block, sums, grid = self.block, Sums(), None
        bins, difficulties, shares = self.shared["resolution"].tolist()
        cells = CHUNK_ENTRIES / (difficulties * (shares + 1) + 2 * bins)
        for chunk in block.chunks(int(np.clip(cells * len(block.slot) / block.cells, 1000, CHUNK_ANSWERS))):
            # Where choices are open-ended, one more stands for all those that nobody gave.
            choices = max(chunk.width + int(self.shared["open_ended"]), 2)
            if grid is None or grid.choices != choices:
                grid = Grid(choices, self.shared)
            sums = {name: sums.get(name, 0) + value for name, value in self._visit(chunk, grid).items()}
        evidence = self.pairs[1::2].copy().view(np.float32).reshape(-1, 2)
        if self.boost is not None:
            boosts = np.bincount(block.participant, self.boost[block.sureness], block.participants)
            evidence = np.column_stack([evidence, boosts.astype(np.float32)])
        return QuestionStep(self.scores, evidence, self.slopes, sums)

    def _visit(self, chunk: Chunk, grid: Grid) -> Sums:
        block, means = self.block, self.shared["difficulty"].astype(np.float32)
        votes, key = block.votes[chunk.questions], block.key_slot[chunk.questions]
        pair, sureness = block.participant[chunk.answers].astype(np.intp) * 2, block.sureness[chunk.answers]
        level = block.level[chunk.questions].astype(np.intp)
        level[level >= len(means)] = 0  # a new log's level that the fit never saw

        theta = self._skill_elsewhere(pair, chunk)
        question = np.repeat(np.arange(len(votes), dtype=np.int32), votes)
        ability = theta - (means.take(level).take(question) if len(means) > 1 else means[0])
        if self.boost is not None:
            ability += self.boost.take(sureness)
        shape = int(self.shared["resolution"][0]), chunk.width, len(votes)
        bins = _Bins(ability, block.slot[chunk.answers], question, shape)
        histogram = bins.histogram()
        not_key = (key != NO_KEY) & (key != np.arange(chunk.width)[:, None])
        offset = not_key * RULED_OUT if not_key.any() else 0.0
        found = grid.infer(histogram, bins.lowest, offset)
        self.scores[chunk.cells] = cautious_softmax(found.log_scores).T.ravel()

        slope, information = bins.read(found.slope, bins.by_cell), bins.read(found.information, bins.by_question)
        # The grid's information takes the truth, b and π as known. Over the log, Σ slope² shows what is left of it.
        informations = np.array([slope @ slope, information.sum()], float)
        information *= np.float32(self.shared["information_share"])
        np.add.at(self.pairs[1:], pair, _paired(slope + information * theta, information))
        self._remember(slope, chunk)

        sums = _difficulty_sums(grid, found, level, len(means))
        sums["informations"] = informations
        sums["wrong_pairs"] = _wrong_pairs(histogram.sum(axis=0), found.truth, grid.choices)
        if self.boost is not None:
            sums["grade_slope"] = np.bincount(sureness, slope, SUREST + 1)
            sums["grade_information"] = np.bincount(sureness, information, SUREST + 1)
        return sums

    def _skill_elsewhere(self, pair: Array, chunk: Chunk) -> Array:
        """For each answer, its participant's θ without the pull of that answer."""
        skill = self.pairs.take(pair, mode="wrap")  # nothing wraps, but this mode is the quickest
        mean, variance = skill.real, skill.imag
        return mean if self.last_slopes is None else mean - variance * (self.last_slopes[chunk.answers] * SLOPE_UNIT)

    def _remember(self, slope: Array, chunk: Chunk) -> None:
        """Slopes are damped just as the evidence is, so that the next round takes out exactly what went in."""
        units = slope.clip(-1, 1) / SLOPE_UNIT
        if self.inertia and self.last_slopes is not None:
            units += self.inertia * (self.last_slopes[chunk.answers] - units)
        self.slopes[chunk.answers] = units


class _Bins:
    """Answers' places in an (abilities, choices, questions) table. Each is shared between the two nearest abilities."""

    def __init__(self, ability: Array, slot: Array, question: Array, shape: tuple[int, int, int]) -> None:
        bins, width, questions = shape
        position = (ability - LOWEST_ABILITY) * ((bins - 1) / (HIGHEST_ABILITY - LOWEST_ABILITY))
        lower = np.floor(position.clip(0, bins - 1.001, out=position))
        self.upper_share = position - lower
        # The table leaves out the abilities that nobody here has, which in round 0 is nearly all.
        self.lowest = int(lower.min())
        self.shape = int(lower.max()) + 2 - self.lowest, width, questions
        row = (lower.astype(np.int32) - self.lowest) * questions
        self.by_question = (row + question).astype(np.intp)
        self.by_cell = (row * width + slot * np.int32(questions) + question).astype(np.intp)

    def histogram(self) -> Array:
        shares = np.zeros(self.shape, np.complex64)
        np.add.at(shares.ravel(), self.by_cell, _paired(1 - self.upper_share, self.upper_share))
        histogram = shares.real.copy()
        histogram[1:] += shares.imag[:-1]
        return histogram

    def read(self, table: Array, index: Array) -> Array:
        lower = table.take(index)
        return lower + self.upper_share * (table[1:].take(index) - lower)


def _paired(first: Array, second: Array) -> Array:
    pairs = np.empty(len(first), np.complex64)
    pairs.real, pairs.imag = first, second
    return pairs


def _difficulty_sums(grid: Grid, found: Inference, level: Array, levels: int) -> Sums:
    excess, square = grid.moments @ found.nodes
    nodes = found.nodes.sum(axis=1).astype(float)
    # The share of the prior's variance that a question's answers remove: how much of an observation of b it is.
    freedom = 1 - (square - excess**2) / grid.prior_variance
    return {
        "questions": np.bincount(level, minlength=levels),
        "excess": np.bincount(level, excess, levels),
        "freedom": np.bincount(level, freedom, levels),
        "difficulty_spread": np.array([excess @ excess, freedom.sum()], float),
        "nodes": nodes,
        "accuracy": nodes @ grid.right,
    }


def _wrong_pairs(counts: Array, truth: Array, choices: int) -> Array:
    """Two sums whose ratio estimates α, since two wrong guesses agree with probability (α + 1) / ((K − 1)·α + 1)."""
    if choices == 2:
        return np.zeros(2)
    wrong, alike = counts.sum(axis=0) - counts, counts * (counts - 1)
    weight = truth / ((wrong + 2) * np.sqrt(wrong + 2))  # or the questions with most pairs would drown the others
    pairs, agreeing = np.vdot(weight, wrong * (wrong - 1)), np.vdot(weight, alike.sum(axis=0) - alike)
    return np.array([pairs - agreeing, (choices - 1) * agreeing - pairs], float)
