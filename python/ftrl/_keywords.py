"""Converts between Python's keywords and the command's flags, in arguments and in messages.

An *option* is a flag by its Python name: `--max-bad-rows 5` is the option `max_bad_rows=5`. The
library takes flags and names them in its messages, so both directions are needed.
"""

import datetime
import json
import numbers
import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

# These options take no value on the command line, and are True or False in Python.
SWITCHES = re.compile(
    "no_.*|allow_.*|auto|exit_when_idle|explain|fail_if_worse|follow|force|half|json|"
    "key_value_lists|margin|names|partition_columns|quiet|quotes|resume|text|uncertainty"
)
# These options are lists. The library splits the values of the first kind at commas.
COLUMN_LISTS = re.compile(
    "add_columns|bucket|by|category|columns|cross|factor_fields|history|ignore|lenient|multi|numeric"
)
TEXT_LISTS = re.compile("missing|separators")
# These values of options look like the ordinary words that may follow a flag in a sentence.
WORD_VALUES = {
    "algorithm": ("ogd",),
    "cross": ("none",),
    "format": ("criteo", "csv", "jsonl", "libffm", "libsvm", "tsv", "vw"),
    "history": ("none",),
    "metric": ("auc",),
    "order": ("auto", "given", "shuffled"),
    "rate": ("constant", "global"),
    "time_format": ("iso", "unix"),
    "time_zone": ("UTC",),
}
# Python has other ways to say these options, which a message names unless the caller used them.
SUBSTITUTES = {
    "data": "X",
    "help": "help(FtrlClassifier)",
    "help_all": "help(FtrlClassifier)",
    "init": "partial_fit",
    "validation": "eval_set",
}

_QUOTED = r"(?<!\w)'.*?'(?!\w)"
_WORD = r"(?!--|-o\b)[^\s'`()]*[^\s'`(),.;:?]|[,.;:](?!\w)"
_QUOTED_OR_FLAG = re.compile(
    rf"{_QUOTED}|(?P<tick>`)?(?<![\w/.-])(?P<flag>--[a-z][a-z0-9-]*|-o)(?![\w/-]|\.\w)"
    rf"(?:(?P<joint>[ =])(?P<value>{_QUOTED}|{_WORD}))?(?(tick)`?)"
)
_HELP_COMMAND = re.compile(r"(['`]?)ftrl (?:\w+ )?(--help(?:-all)?)\1")
_PLACEHOLDER = re.compile(r"[A-Z]+([,:=][A-Z]+)*")
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")
_JOINING_WORDS = re.compile("a|and|as|at|by|for|from|if|in|is|on|or|to|with")


def flags(options: Mapping[str, Any]) -> list[str]:
    """Converts options such as {"max_weight": 2, "half": True} to command-line flags.

    A list repeats its flag. None and False give no flag.
    """
    result = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            result.append(flag)
        elif value is not None and value is not False:
            is_list = isinstance(value, Iterable) and not isinstance(value, str)
            for item in value if is_list else [value]:
                if not isinstance(item, str | os.PathLike | numbers.Number | datetime.date):
                    raise TypeError(
                        f"`{name}` takes text, paths or numbers, but it was given a "
                        f"{type(item).__name__}. Give one such value, or a list of them."
                        + (' Write a cross as "site:device".' if name == "cross" else "")
                    )
                result += [flag, str(item)] if item == "" else [f"{flag}={item}"]
    return result


def options_of(arguments: Iterable[str]) -> dict[str, Any]:
    """Reverses `flags`, for arguments written as `--name=value` or as `--name`, `value`.

    Each value is True, a list of strings or a string.
    """
    options: dict[str, Any] = {}
    remaining = iter(arguments)
    for argument in remaining:
        flag, joint, text = argument.partition("=")
        name = _option_name(flag)
        if SWITCHES.fullmatch(name):
            options[name] = True
        else:
            value = _value_of(name, text if joint else next(remaining))
            options[name] = options.get(name, []) + value if isinstance(value, list) else value
    return options


def _option_name(flag: str) -> str:
    return "output" if flag == "-o" else flag.removeprefix("--").replace("-", "_")


def _value_of(option: str, text: str) -> str | list[str]:
    if COLUMN_LISTS.fullmatch(option):
        return text.split(",")
    return [text] if TEXT_LISTS.fullmatch(option) else text


class Translator:
    """Rewrites the flags in the library's messages as what the caller would write in Python.

    For example, `--ignore id` becomes `ignore=["id"]`. Other quoted text is the user's own, such
    as a column's name or a cell, and is left as it is.

    `given` has the options that the caller passed by their own names. `keywords` is for an
    interface that has only some options, or has other names for them, as the Spark stage does. It
    maps each of those options to its name there.
    """

    def __init__(self, given: Collection[str] = (), keywords: Mapping[str, str] | None = None):
        self._given, self._keywords = given, keywords

    def translate(self, message: str) -> str:
        message = _without_quotes_around_flags(_HELP_COMMAND.sub(r"\2", message))
        return _QUOTED_OR_FLAG.sub(self._rewrite, message)

    def _rewrite(self, found: re.Match[str]) -> str:
        if found["flag"] is None:
            return found[0]
        option, word = _option_name(found["flag"]), found["value"]
        following = "" if word is None else found["joint"] + word
        if option in SUBSTITUTES and option not in self._given:
            return f"`{SUBSTITUTES[option]}`{following}"
        if SWITCHES.fullmatch(option):
            return self._keyword(option, "=True") + following
        if word is not None and (code := _value_as_code(option, found)) is not None:
            return self._keyword(option, "=" + code)
        return self._keyword(option, "") + following

    def _keyword(self, option: str, assignment: str) -> str:
        if self._keywords is None:
            return f"`{option}{assignment}`"
        if option in self._keywords:
            return f"`{self._keywords[option]}{assignment}`"
        return f"FtrlClassifier's `{option}{assignment}`"


def _without_quotes_around_flags(message: str) -> str:
    """Unquotes the flags in the two kinds of message that have flags in quotes.

    A message about an unknown flag quotes that flag, and refers to --help. A list of arguments
    that is meant for a shell quotes those that have special characters.
    """
    unquoted = re.sub(_QUOTED, "", message)
    if "--help" in unquoted:
        message = re.sub(r"'(--[a-z][a-z0-9-]*)'", r"\1", message)
    if re.search(r"--[a-z][a-z0-9-]*=\S* +--|  --[a-z][a-z0-9-]*=", unquoted):
        message = re.sub(r"'(--[a-z][a-z0-9-]*=)([^']*)'", r"\1'\2'", message)
    return message


def _value_as_code(option: str, found: re.Match[str]) -> str | None:
    """Returns the word after a flag as Python code, or None if it is only part of the sentence."""
    word = found["value"]
    if word.startswith("'"):
        word = word[1:-1]
    elif _NUMBER.fullmatch(word) and isinstance(_value_of(option, word), str):
        return word
    elif found["joint"] == " " and word not in WORD_VALUES.get(option, ()):
        # A message that advises a flag for a column has already quoted that column's name.
        is_column = f"'{word}'" in found.string and not _JOINING_WORDS.fullmatch(word)
        if not is_column and _PLACEHOLDER.fullmatch(word):
            return "..."
        if not is_column and word.isalpha():
            return None
    return json.dumps(_value_of(option, word), ensure_ascii=False)
