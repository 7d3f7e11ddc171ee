"""What all of a run's records have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

# These become parts of file names.
Name = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]*$")]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
