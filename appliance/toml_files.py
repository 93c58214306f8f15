"""Read a TOML file, as any editor saves it, into a struct. A mistake is named by its key."""

import codecs
import difflib
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from appliance.errors import BadOptionsError, PageboxError

T = TypeVar("T")
Table = dict[str, Any]
Step = str | int  # on the way to a value: a key, or a place in a list

# What to write, where a value of another type stands.
HOW_TO_WRITE: dict[type, str] = {
    inspect.BoolType: "true or false, without quotes",
    inspect.IntType: "a whole number, without quotes or a unit",
    inspect.FloatType: "a number, without quotes or a unit",
    inspect.StrType: "text in quotes",
    inspect.ListType: "a list, in [square brackets]",
    inspect.StructType: "a [section]",
    inspect.DictType: "a [section]",
}
ANY_KEY = "..."  # msgspec's messages have this for every key of a dict


def read_toml(path: Path, kind: type[T], refusal: type[PageboxError] = BadOptionsError) -> T:
    """Read the file as a `kind`. A fault is raised as `refusal`, in one line that names it."""
    try:
        text = decode_text(path.read_bytes())
        table = tomllib.loads(text)
    except OSError as error:
        raise refusal(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise refusal(f"{path} is not UTF-8: save it with that encoding") from error
    except (ValueError, RecursionError) as error:
        raise refusal(f"{path} is not valid TOML: {_explain_syntax(error, text)}") from error
    return convert_table(table, kind, refusal, f"{path} is not valid")


def convert_table(table: Table, kind: type[T], refusal: type[PageboxError], preface: str) -> T:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise refusal(f"{preface}: {_explain_value(str(error), table, kind)}") from error


def decode_text(content: bytes) -> str:
    """Decode UTF-8 or UTF-16. Notepad writes a byte-order mark, and its "Unicode" is UTF-16."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig")
    if "\0" in text:  # a wide encoding with no mark
        raise UnicodeError
    return text


def _explain_syntax(error: Exception, text: str) -> str:
    """Name the line's key, but not its value, which may be a password."""
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    if not (key := re.match(r"\s*([\w.]+)\s*=", line)):
        return str(error)
    if "overwrite" in str(error):
        return f"{error}. `{key[1]}` is set twice"
    if "\\" in line:
        return f"{error}. For `{key[1]}`, write text with a \\ in 'single quotes'"
    return f"{error}. For `{key[1]}`, write text in straight quotes, true or false in lower case"


def _explain_value(message: str, table: Table, kind: type) -> str:
    """Name the key that msgspec refused, and what was probably meant."""
    problem, _, place = message.partition(" - at `$")
    steps, value = _locate(re.findall(r"(?<=\[)\.\.\.|\w+", place), message, table, kind)
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)[1:]
    expected = root = inspect.type_info(kind)
    for step in steps:
        expected = _type_within(expected, step)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        name = unknown[1][:60]
        return f"unknown key `{f'{key}.{name}'.lstrip('.')}`: {_suggest(name, key, expected, root)}"
    problem = problem.replace("Object missing required field", "it needs")
    for member in _members(expected):
        if isinstance(member, inspect.LiteralType):
            choices = ", ".join(map(repr, member.values))
            return f"`{key}` must be one of {choices}, not {value!r:.60}"
        if ", got `" in problem and type(member) in HOW_TO_WRITE:
            return f"`{key}` must be {HOW_TO_WRITE[type(member)]}"
    return f"{f'bad value for `{key}`: ' if key else ''}{problem[:1].lower()}{problem[1:200]}"


def _locate(place: list[str], message: str, table: Table, kind: type) -> tuple[list[Step], Any]:
    """The refused value and the steps to it, with the keys of dicts that msgspec leaves out."""
    steps: list[Step] = []
    value: Any = table
    for part in place:
        if part == ANY_KEY:
            # The entry at fault is the first that, put in place of them all, is refused alike.
            probes = {name: dict.fromkeys(value, entry) for name, entry in value.items()}
            part = next(
                name
                for name, entries in probes.items()
                if _refusal_of(_replace(table, steps, entries), kind) == message
            )
        steps.append(int(part) if isinstance(value, list | tuple) else part)
        value = value[steps[-1]]
    return steps, value


def _replace(whole: Any, steps: list[Step], value: object) -> Any:
    if not steps:
        return value
    copy = whole.copy()
    copy[steps[0]] = _replace(whole[steps[0]], steps[1:], value)
    return copy


def _refusal_of(table: Table, kind: type) -> str | None:
    try:
        msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        return str(error)
    return None


def _members(kind: inspect.Type) -> tuple[inspect.Type, ...]:
    if isinstance(kind, inspect.Metadata):
        return _members(kind.type)
    if isinstance(kind, inspect.UnionType):
        return tuple(member for each in kind.types for member in _members(each))
    return (kind,)


def _keys_of(kind: inspect.Type) -> dict[str, inspect.Type]:
    structs = (member for member in _members(kind) if isinstance(member, inspect.StructType))
    return {field.encode_name: field.type for struct in structs for field in struct.fields}


def _type_within(kind: inspect.Type, step: Step) -> inspect.Type:
    for member in _members(kind):
        if isinstance(member, inspect.DictType):
            return member.value_type
        if isinstance(member, inspect.CollectionType):
            return member.item_type
    return _keys_of(kind).get(str(step), inspect.AnyType())


def _suggest(name: str, section: str, kind: inspect.Type, root: inspect.Type) -> str:
    """A key of this section that is spelt alike, or else one of another section."""
    places = {
        inner: f"{outer}.{inner}"
        for outer, own in _keys_of(root).items()
        for inner in _keys_of(own)
    }
    places |= {known: f"{section}.{known}".lstrip(".") for known in _keys_of(kind)}
    if near := difflib.get_close_matches(name.lower(), places, 1):
        return f"did you mean `{places[near[0]]}`?"
    return f"the keys there are {', '.join(_keys_of(kind))}"
