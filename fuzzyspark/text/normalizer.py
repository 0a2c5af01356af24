"""The normaliser: what is done to a text before it is compared."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from os import PathLike
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator

from fuzzyspark.errors import describe_unknown
from fuzzyspark.model import Model
from fuzzyspark.text import word_steps
from fuzzyspark.text.batch_rules import CharacterFolder, get_folder
from fuzzyspark.text.blanks import BLANKS
from fuzzyspark.text.strings import Texts
from fuzzyspark.text.styles.base import END
from fuzzyspark.text.styles.contacts import check_region
from fuzzyspark.text.styles.registry import STYLES
from fuzzyspark.text.transliteration import transliterate
from fuzzyspark.text.word_lists import read_synonym_pairs, word_list

# Values handled together: enough to spread numpy's cost per call, few enough to stay in the CPU's cache.
_CHUNK = 8192
_LIST_FOR_TRUE = {"stop_words": "english", "salutations": "salutations", "suffixes": "legal_forms"}


class Normalizer(Model):
    """Folds case, width, accents and punctuation, collapses white space, then applies the word options.

    Only a blank value becomes empty: a step that would erase a whole value is left out for that value.

    Args:
        transliterate: write every script in Latin letters, before all else.
        style: the spellings that a preset of this name knows, such as those of quantities for "product".
        region: for the style "phone", the country of numbers that name none, such as "US".
        case: fold letter case.
        accents: remove accents from Latin and Greek letters.
        punctuation: turn punctuation into spaces, except where it is part of a word (C++, -5, 3.5).
        delimiters: characters that always separate words.
        ignore: characters that are removed without leaving a space, such as the apostrophe.
        split_numbers: part numbers from letters, so that 40mg equals 40 mg.
        join_initials: join runs of single letters, so that X.Y.Z. equals XYZ.
        synonyms: `{"NY": "New York"}`, the path of a CSV file of such pairs, or a built-in table's name.
        salutations: remove titles such as Mr and Dr. True, a list of words, or a text file's path.
        stop_words: remove these words. A list, a language, a text file's path, or True for English.
        suffixes: remove these words from the end only, such as legal forms. Given like `salutations`.
        stem: reduce words to their Snowball stems. A language, or True for English.
        sort_words: put the words in code point order.
        remove_spaces: join the words.

    >>> Normalizer(synonyms={"NY": "New York"}).apply(["Café  Zoë, NY"])
    ['cafe zoe new york']
    """

    case: bool = True
    accents: bool = True
    punctuation: bool = True
    delimiters: str = ""
    ignore: str = ""
    split_numbers: bool = False
    join_initials: bool = False
    synonyms: tuple[tuple[str, str], ...] = ()
    salutations: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    stem: str | None = None
    sort_words: bool = False
    remove_spaces: bool = False
    transliterate: bool = False
    style: Literal["person", "company", "address", "product", "email", "phone", "url"] | None = None
    region: Annotated[str, AfterValidator(check_region)] | None = None

    def apply(self, values: Sequence[str]) -> list[str]:
        """The normalised form of each value."""
        return self.clean(Texts(values)).strings.tolist()

    def clean(self, texts: Texts) -> Texts:
        """`apply`, for a column."""
        steps, parts = _build_word_steps(self).values(), []
        for start in range(0, len(texts), _CHUNK):
            chunk = texts.cut(start, start + _CHUNK)
            part = self._get_folder()(self._rewrite(chunk))
            if steps:
                part = Texts(list(map(" ".join, _apply_steps(steps, part))))
            if len(erased := np.flatnonzero((part.lengths == 0) & (chunk.lengths > 0))):
                part = part.patch(erased, Texts(list(map(_restore_erased, chunk.pick(erased)))))
            parts.append(part)
        return Texts.concat(parts)

    def steps(self, value: str) -> list[tuple[str, str]]:
        """Each step that is switched on, with the text after it. The last text is what `apply` gives."""
        written, texts = self._rewrite(Texts([value])), {}

        def fold(case: bool, accents: bool, punctuation: bool) -> str:
            return get_folder(case, accents, punctuation, self.delimiters, self.ignore)(written).strings[0]

        if self.style or self.transliterate:
            texts["spelling"] = written.strings[0]
        texts["width and spaces"] = fold(False, False, False)
        if self.case:
            texts["case"] = fold(True, False, False)
        if self.accents:
            texts["accents"] = fold(self.case, True, False)
        text = fold(self.case, self.accents, self.punctuation)
        if self.punctuation:
            texts["punctuation"] = text
        for name, step in _build_word_steps(self).items():
            text = texts[name] = " ".join(step(text.split()))
        if not text and (kept := _restore_erased(value)):
            texts["kept as it is"] = kept
        return list(texts.items())

    def extend(self, *, synonyms: Any = None, stop_words: Any = None) -> Self:
        """A copy with more words. A new synonym overrides one that has the same variant."""
        more = self.replace(synonyms=synonyms, stop_words=stop_words)
        overridden = set(self._split_phrases([variant for variant, _ in more.synonyms]))
        variants = self._split_phrases([variant for variant, _ in self.synonyms])
        kept = [
            pair for pair, variant in zip(self.synonyms, variants, strict=True) if variant not in overridden
        ]
        return self.replace(synonyms=[*kept, *more.synonyms], stop_words=self.stop_words + more.stop_words)

    def _rewrite(self, texts: Texts) -> Texts:
        if self.style:
            text = END.join(["", *(each.replace(END, " ") for each in texts.strings.tolist()), ""])
            texts = Texts(STYLES[self.style].rewrite(text, self.region).split(END)[1:-1])
        return Texts(list(map(transliterate, texts.strings.tolist()))) if self.transliterate else texts

    def _get_folder(self) -> CharacterFolder:
        return get_folder(self.case, self.accents, self.punctuation, self.delimiters, self.ignore)

    def _split_phrases(self, texts: Sequence[str]) -> list[word_steps.Phrase]:
        """Entries of a word list, in the form in which the word steps meet them in a value."""
        folded = self._get_folder()(Texts(list(map(transliterate, texts)) if self.transliterate else texts))
        return list(map(tuple, _apply_steps(self._list_regroupings().values(), folded)))

    def _list_regroupings(self) -> dict[str, word_steps.WordStep]:
        """The steps that move the borders between words. They come before any word list is read."""
        steps = {"split_numbers": word_steps.split_numbers, "join_initials": word_steps.join_initials}
        return {name: step for name, step in steps.items() if getattr(self, name)} | _list_style_steps(
            self.style
        )

    @field_validator("delimiters", "ignore", mode="before")
    @classmethod
    def _join_characters(cls, given: Any) -> Any:
        if isinstance(given, list | tuple | set):
            if not all(isinstance(each, str) and len(each) == 1 for each in given):
                raise ValueError("give single characters, such as '-/'")
            return "".join(sorted(given))
        return "" if given is None else given

    @field_validator("synonyms", mode="before")
    @classmethod
    def _read_synonyms(cls, given: Any) -> Any:
        return () if given is None else sorted(set(read_synonym_pairs(given)))

    @field_validator("salutations", "stop_words", "suffixes", mode="before")
    @classmethod
    def _read_words(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None or isinstance(given, bool):
            return word_list(_LIST_FOR_TRUE[str(info.field_name)]) if given else ()
        return word_list(given) if isinstance(given, str | PathLike) else given

    @field_validator("salutations", "stop_words", "suffixes")
    @classmethod
    def _order_words(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted(set(given)))

    @field_validator("stem", mode="before")
    @classmethod
    def _name_language(cls, given: Any) -> str | None:
        if given is None or isinstance(given, bool):
            return "english" if given else None
        if str(given).lower() not in word_steps.STEM_LANGUAGES:
            raise ValueError(describe_unknown("language", given, word_steps.STEM_LANGUAGES))
        return given.lower()

    @model_validator(mode="after")
    def _check_synonyms(self) -> Self:
        _build_word_steps(self)
        return self


def _apply_steps(steps: Iterable[word_steps.WordStep], texts: Texts) -> Iterable[list[str]]:
    split: Iterable[list[str]] = map(str.split, texts.strings.tolist())
    for step in steps:
        split = map(step, split)
    return split


def _restore_erased(value: str) -> str:
    return " ".join(value.split()) if value.strip(BLANKS) else ""


@cache
def _list_style_steps(style: str | None) -> dict[str, word_steps.WordStep]:
    return STYLES[style].list_steps()


@lru_cache(maxsize=32)
def _build_word_steps(options: Normalizer) -> dict[str, word_steps.WordStep]:
    steps = options._list_regroupings()

    def is_kept(entry: str) -> bool:
        """In Latin letters, a short word of another script would be mistaken for a Latin one."""
        return not options.transliterate or len(entry) > 2 or transliterate(entry) == entry

    if synonyms := [each for each in options.synonyms if is_kept(each[0])]:
        variants, standards = map(options._split_phrases, zip(*synonyms, strict=True))
        steps["synonyms"] = word_steps.make_synonym_replacer(zip(variants, standards, strict=True))
    for name in ("salutations", "stop_words", "suffixes"):
        if listed := options._split_phrases(list(filter(is_kept, getattr(options, name)))):
            # By now a listed word has become its standard form, so that is removed too.
            respelt = [tuple(steps["synonyms"](list(each))) for each in listed if synonyms]
            remover = word_steps.make_suffix_remover if name == "suffixes" else word_steps.make_remover
            steps[name] = remover(listed + respelt)
    steps |= STYLES[options.style].list_last_steps()
    if options.stem:
        steps["stem"] = word_steps.make_stemmer(options.stem)
    if options.sort_words:
        steps["sort_words"] = sorted
    if options.remove_spaces:
        steps["remove_spaces"] = word_steps.remove_spaces
    return steps
