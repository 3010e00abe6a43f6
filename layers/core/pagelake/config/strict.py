"""The base of every format that users write."""

import copy
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from pagelake.config.problems import joined, problems_of, trail
from pagelake.config.wording import UnknownKey


class Strict(BaseModel):
    """Unknown keys are errors that name the nearest valid key, and docstrings reach editors."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)

    short_keys: ClassVar[tuple[str, ...]] = ()
    """Keys of short forms, which a validator has rewritten by the time that keys are checked."""

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict) or cls.model_config.get("extra") != "forbid":
            return data
        valid = keys_of(cls)
        strangers = [key for key in data if key not in valid and key not in cls.model_fields]
        return data | dict.fromkeys(strangers, UnknownKey(valid + cls.short_keys)) if strangers else data


@cache
def keys_of(model: type[BaseModel]) -> tuple[str, ...]:
    """A model's keys as users spell them."""
    keys: list[str] = []
    for name, field in model.model_fields.items():
        alias = field.validation_alias or name
        keys += [choice for choice in getattr(alias, "choices", [alias]) if isinstance(choice, str)]
    return tuple(keys)


def validated[Model: BaseModel](model: type[Model], data: Any) -> Model:
    """`data` as a model, or a Problem. A whole number passes for text, which it spells exactly."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        mended = _with_numbers_as_text(data, error)
        if mended == data:
            raise joined(problems_of(error)) from None
    return validated(model, mended)


def _with_numbers_as_text(data: Any, error: ValidationError) -> Any:
    mended = copy.deepcopy(data)
    for detail in error.errors():
        if detail["type"] == "string_type" and type(detail["input"]) is int:
            *parents, (key, value) = [("", mended), *trail(mended, detail["loc"])]
            if parents and value is detail["input"] and isinstance(holder := parents[-1][1], dict | list):
                holder[key] = str(value)  # type: ignore[index]
    return mended
