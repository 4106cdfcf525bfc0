"""Questions and changes are forms, checked in one way whether they come from the command line, HTTP or Python."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints, ValidationError

from rayflow import names
from rayflow.errors import QueryError

Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=names.MOST_CHARACTERS),
    AfterValidator(names.tidy),
]
Time = Annotated[
    str,
    StringConstraints(max_length=64),
    BeforeValidator(lambda given: given.isoformat() if isinstance(given, date) else given),
]


class Form(BaseModel):
    # A misspelt field must not quietly change the question.
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, **fields: object) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise QueryError(explain(error.errors())) from None


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    return " ".join(f"{'.'.join(map(str, error['loc']))}: {error['msg']}.".removeprefix(": ") for error in errors)
