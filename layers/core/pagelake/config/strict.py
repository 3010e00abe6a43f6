from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """The base of every format users write: unknown keys are errors, and docstrings reach editors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=True, allow_inf_nan=False
    )
