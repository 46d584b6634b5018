"""The tuned constants of the default learner, each with its reason.

They were chosen on held-out parts of training splits. The benchmark suite `ablation` takes out each
heuristic in turn, by changing one of these, and shows what that costs.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    # 1. Features. Up to this median length in characters, texts get pairs and pieces of words as
    # terms. On longer ones they cost much time and gain nothing.
    short_text: int = 250

    # 2. Teachers, in log-odds, each with the part that stays through self-training.
    examples_weight: float = 2.0  # for a standard deviation of the scores
    rules_weight: float = 4.0  # for the log of 1 + hits
    names_weight: float = 3.0  # for a cosine that nine in ten matching documents stay under
    meaning_weight: float = 1.5  # for a standard deviation of the vectors' or an encoder's cosines
    keywords_persistence: float = 0.7  # of rules and names
    persistence: float = 0.3  # of the examples, vectors and an encoder
    machine_persistence: float = 1.5  # over 1, since the Bayes scores are overconfident
    # A keyword counts from in full to not at all, as its documents stray so far from its fellows'.
    straying: tuple[float, float] = (0.7, 1.3)

    # 3. Soft labels.
    least_pool: int = 4  # documents a category; from fewer, guesses beyond rules are mostly wrong
    rounds: int = 8
    sharpness: float = 3.0  # log-odds for a standard deviation of the Bayes scores
    guess_share: float = 0.15  # what a sure pool document counts for in Bayes, against an example
    means_weight: float = 1.2  # of the class means of vectors or an encoder, beside 1 for Bayes
    # Of the prior on sizes, where they are even and where skewed, and of the examples' own sizes.
    # They pass 1 because the scores are overconfident.
    size_powers: tuple[float, float] = (-4, 1.45)
    pull: float = 2.0
    # Background topics, for `--other`.
    topics: float = 1.4  # times the root of a document's terms: richer ones have sharper topics
    first_members: float = 0.7  # of an even share of the pool: what a category starts with
    head_start: float = 72  # over a document's terms: the rounds before the topics join
    topic_overlap: float = 0.33  # with more of a category's evidence than this, a topic is dropped
    none_discount: float = 0.35  # in margins, since the topics' probabilities add up

    # 4. The fit. These shares are the stacker's prior, which held-out examples may outweigh.
    rarity: float = 0.09  # the margin that a category loses for each log of fewer examples
    pool_weight: float = 0.4  # of a sure pool document, against an example
    pool_share: float = 0.4  # the fit without the pool protects categories that the pool lacks
    unexampled_share: float = 0.8  # but it knows little beside rules, names or a tuned teacher
    bayes_share: float = 0.25
    pool_bayes: float = 0.8  # its share in the fit with the pool
    vectors_share: float = 1.3
    levels_share: float = 0.2  # in a tree, of the levels above the leaves
    doubt: float = 1.0  # the prior's standard deviation, as a part of each share
    # A `->` rule's log-odds beyond 1, for a category of which the pool has taught nothing.
    lone_hint_weight: float = 17.0
