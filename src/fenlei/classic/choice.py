"""`--method` and `--set`, checked and completed with the defaults that suit the texts."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from statistics import median
from typing import Annotated, Any, Literal, NamedTuple, Self

from fenlei.classic.features.table import FeatureSettings
from fenlei.classic.methods import CLASSIC
from fenlei.classic.methods.settings import Limits, Settings
from fenlei.classic.scorer import method_class
from fenlei.errors import TrainingError
from fenlei.extras import require

METHODS = ("linear", *CLASSIC, "balanced-svm")
_SHORT_TEXT = 250  # characters
_WORD_SEPARATOR = re.compile("[,;，；、\t\r\n]|(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])")
_DICTIONARY_LINE = re.compile(r"^(\S+)[ \t]+\d+(?:[ \t]+[A-Za-z]+)?[ \t\r]*$", re.MULTILINE)
_FILE_NAME = re.compile(r".*\.(txt|csv|tsv|dic|dict|utf8)", re.IGNORECASE)


class Habits(NamedTuple):
    """What suits a method. A number of features of None keeps them all."""

    long_features: int | None
    short_features: int | None
    scale: float  # log-odds for a margin of 1, until held-out examples say better
    held_out: int  # examples enough to calibrate on: fewer where a fit is slow


HABITS = {
    "linear": Habits(None, None, 3, 1000),
    "balanced-svm": Habits(None, None, 3, 1000),
    "aram": Habits(5_000, 10_000, 5, 300),
    "knn": Habits(10_000, None, 3, 1000),
    "svm": Habits(10_000, None, 3, 300),
    "bayes": Habits(10_000, None, 1, 1000),
    "perceptron": Habits(10_000, None, 1, 1000),
    "mlp": Habits(5_000, 10_000, 1, 300),
    "rbf": Habits(10_000, None, 3, 300),
}


@dataclass(frozen=True)
class _TextOptions(Settings):
    """The limits of the text settings. Only those that the user gave are read back."""

    terms: Literal["words", "segmenter", "pairs"] = "words"
    stem: bool = False
    stop_list: bool = True
    min_df: Annotated[int, Limits(1, 1e9)] = 1
    ranking: Literal["chi2", "df", "ig", "mi", "strength"] = "chi2"
    features: Annotated[int | None, Limits(1, 1e9)] = None
    norm: Literal["l1", "l2", "max"] = "l2"


@dataclass(frozen=True)
class Choice:
    """A method, its own `settings`, and the `text` settings that the user gave."""

    name: str
    settings: Settings
    text: Mapping[str, Any]

    @classmethod
    def parse(cls, method: str, options: Mapping[str, object]) -> Self:
        name = method_name(method)
        kind = method_class(name).settings_type
        own_keys = [field.name for field in fields(kind)]
        text_keys = [field.name for field in fields(FeatureSettings)]
        own, text = {}, {}
        for key, value in options.items():
            plain = _plain(key).replace("-", "_")
            if plain in text_keys:
                text[plain] = str(value)
            elif plain in map(str.lower, own_keys):
                own[plain] = value
            else:
                listed = f"It has: {', '.join(own_keys)}. " * bool(own_keys)
                raise TrainingError(
                    f"The method {name} has no setting '{key}'. {listed}"
                    f"Every method has: {', '.join(text_keys)}."
                )
        chosen = _text_settings(text)
        # `linear` has terms and weights of its own, which no text setting can reach.
        return cls("balanced-svm" if name == "linear" and chosen else name, kind.parse(own), chosen)

    @property
    def is_default(self) -> bool:
        """Whether this is `linear` over its own terms, and not over a table of features."""
        return self.name == "linear"

    @property
    def habits(self) -> Habits:
        return HABITS[self.name]

    def feature_settings(self, texts: Sequence[str]) -> FeatureSettings:
        """Short texts have few terms each, so they keep their pairs and function words."""
        short = median(map(len, texts or [""])) <= _SHORT_TEXT
        suited: dict[str, Any] = {
            "terms": "pairs" if short else "words",
            "stop_list": not short,
            "features": self.habits.short_features if short else self.habits.long_features,
            "norm": self.settings.suited_norm,
        }
        return FeatureSettings(**suited | dict(self.text))


def method_name(given: str) -> str:
    if _plain(given) not in METHODS:
        raise TrainingError(f"There is no method '{given}'. Choose one of: {', '.join(METHODS)}.")
    return _plain(given)


def parse_words(text: str) -> tuple[str, ...]:
    """Words parted by commas or lines, or a printed list, or a jieba dictionary."""
    parts = _WORD_SEPARATOR.split(_DICTIONARY_LINE.sub(r"\1", text.lstrip("\ufeff")))
    return tuple(sorted({part.strip().strip("[](){}'\"") for part in parts} - {""}))


def _text_settings(given: Mapping[str, str]) -> dict[str, Any]:
    wanted = {key: value for key, value in given.items() if _plain(value) != "auto"}
    chosen: dict[str, Any] = {}
    if "user_words" in wanted:
        words = chosen["user_words"] = parse_words(wanted.pop("user_words"))
        if len(words) == 1 and _FILE_NAME.fullmatch(words[0]):
            raise TrainingError(
                f"user_words takes the words themselves, and '{words[0]}' is a file's name. "
                f'Part them with commas, or write: --set user_words="$(cat {words[0]})"'
            )
    if _plain(wanted.get("features", "")) == "all":
        chosen["features"] = None
        del wanted["features"]
    checked = _TextOptions.parse(wanted)
    if checked.terms == "segmenter":
        require("jieba", "lexicon", "terms=segmenter")
    return chosen | {key: getattr(checked, key) for key in wanted}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower()
