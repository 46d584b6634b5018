"""A language model behind an OpenAI-compatible server: the client, the prompt, many questions."""

from fenlei.pretrained.language_model.client import LanguageModel, Question
from fenlei.pretrained.language_model.costs import Usage

__all__ = ["LanguageModel", "Question", "Usage"]
