"""Word vectors that no one asked for: where they help, and where they can be had."""

from dataclasses import replace

from fenlei.pretrained.vectors import DEFAULT, DEFAULTS, default_table, language_of
from fenlei.progress import Progress
from fenlei.training.knowledge import Knowledge
from fenlei.training.parameters import Parameters
from fenlei.training.settings import Settings

# Examples a category, up to which vectors gain a point: on short texts, and on long ones.
_FEW_EXAMPLES = {True: 500, False: 75}


def with_default_vectors(
    knowledge: Knowledge, settings: Settings, progress: Progress
) -> tuple[Settings, str | None]:
    """The settings with a table or with none, and the language of one that would have helped."""
    if settings.vectors not in (None, DEFAULT):
        return settings, None
    language = _helped_language(knowledge, settings)
    table = default_table(language, progress) if language and settings.vectors else None
    return replace(settings, vectors=table), None if table else language


def _helped_language(knowledge: Knowledge, settings: Settings) -> str | None:
    """Rules with no text to learn from stay a keyword filter."""
    documents = knowledge.examples + knowledge.pool
    is_classic = settings.method != Settings.method or settings.options
    if is_classic or settings.uses_encoder or (knowledge.rules and not documents):
        return None
    short = knowledge.median_length <= Parameters.short_text
    if len(knowledge.examples) >= _FEW_EXAMPLES[short] * max(len(knowledge.categories), 2):
        return None
    language = language_of(knowledge.sample(settings))
    return language if language in DEFAULTS else None
