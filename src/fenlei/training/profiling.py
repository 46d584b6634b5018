"""The profile that a model carries, against which later documents are compared."""

from fenlei.model import Model
from fenlei.model.profile import MOST_TEXTS, Profile
from fenlei.training.knowledge import Knowledge
from fenlei.training.unseen import Unseen, fair_sample


def profile_of(model: Model, knowledge: Knowledge, examples: Unseen, pool: Unseen) -> Profile:
    """Decisions are those on the pool, the likelier picture of the feed, unless it is small.

    Confidences count only where the documents were left out: on its own, a model is too sure.
    """
    unlabelled = [each for each in knowledge.pool[-MOST_TEXTS:] if each.key not in knowledge.coarse]
    by_pool = len(unlabelled) >= min(len(knowledge.examples), MOST_TEXTS // 10)
    unseen, answers, confidences = pool if by_pool else examples, [], []
    if unseen.documents:
        decisions = unseen.through(model).classify(unseen.documents, top=1)
        answers = [decision.labels for decision in decisions]
        confidences = [decision.confidence for decision in decisions if decision.labels]
    elif by_pool:
        answers = [decision.labels for decision in model.classify(fair_sample(unlabelled), top=1)]
    else:
        answers = [list(example.labels or ()) for example in knowledge.examples]
    step = max((len(unlabelled) + len(knowledge.examples)) // MOST_TEXTS, 1)
    texts = [document.content for document in [*unlabelled, *knowledge.examples][::step]]
    return Profile.of(texts, knowledge.folding, knowledge.categories, answers, confidences)
