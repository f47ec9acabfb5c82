"""The `[data]` and `[cohorts.*]` tables of a spec."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from xaudit.record.finding import as_text

# What people call the parts of a split, in a column or as folders.
PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["tune", "tuning", "val", "valid", "validation", "dev"], "tune"),
    **dict.fromkeys(["test", "testing", "holdout", "hold-out"], "test"),
}
_BODY_AXES = ("LR", "AP", "SI")  # left or right, anterior or posterior, superior or inferior


def _one_path_as_list(value: object) -> object:
    if isinstance(value, str | Path):
        return [str(value)]
    return value


def _names_every_axis(axes: str) -> str:
    if len(axes) != len(_BODY_AXES) or not all(set(ends) & set(axes) for ends in _BODY_AXES):
        raise ValueError('`axes` takes one letter from each of L/R, A/P and S/I, as in "SPL"')
    return axes


def _codes_as_lists(value: object) -> object:
    if isinstance(value, Mapping):
        return {str(column): _codes_as_list(codes) for column, codes in value.items()}
    return _codes_as_list(value)


def _codes_as_list(value: object) -> list[str]:
    if isinstance(value, Mapping):
        raise ValueError("give a list of values, or such a list for each column")
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [as_text(value)]
    return [as_text(code) for code in value]


class NamesFiles:
    """Marks a key whose text can be a path, of which a run folder keeps no more than the name."""


Text = Annotated[str, BeforeValidator(as_text)]
Axes = Annotated[str, AfterValidator(_names_every_axis)]
Codes = Annotated[list[str] | dict[str, list[str]], BeforeValidator(_codes_as_lists)]
Paths = Annotated[list[str], BeforeValidator(_one_path_as_list)]


class Section(BaseModel):
    """A table of a spec. It cannot be changed, and an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, protected_namespaces=())


class Source(Section):
    """How to read one table."""

    table: Annotated[Any, NamesFiles] = None  # a path, or a DataFrame
    # Class folders, in place of a table.
    images: Annotated[str | Path | dict[str, Paths] | None, NamesFiles] = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    # Further codes for a missing value: for every column, or by column.
    missing: Codes = []
    not_missing: Codes = []  # values that only look like such codes
    spellings: Literal["merge", "keep apart"] | None = None  # of levels, as in "Bb" and "bb"
    value_labels: bool = True  # whether those of SAS, SPSS and Stata replace their codes
    label: str | None = None
    labels: dict[Text, Text] = {}  # new names for classes; "" leaves a class out
    subject: str | None = None
    subject_pattern: str | None = None
    visit: str | None = None
    visit_order: list[Text] = []
    date_order: Literal["day first", "month first", "year first"] | None = None

    image: Annotated[str | None, NamesFiles] = None  # a column, or a pattern such as "{ID}.png"
    missing_images: Literal["refuse", "leave out"] = "refuse"
    regions: Annotated[Paths, NamesFiles] = []
    regions_in: Literal["file", "view"] | None = None  # whose axes, where that is in doubt
    slices: int | None = Field(None, ge=1, le=1000)
    axes: Axes = "SPL"
    rotate: Literal[0, 90, 180, 270] = 0
    flip: Literal["horizontal", "vertical"] | None = None
    intensity: Literal["min-max"] | tuple[FiniteFloat, FiniteFloat] | None = None

    @model_validator(mode="before")
    @classmethod
    def _table_or_images(cls, keys: object) -> object:
        if not isinstance(keys, dict):
            return keys
        has_table = keys.get("table") is not None
        has_folders = keys.get("images") is not None
        if has_table == has_folders:
            raise ValueError("give either `table`, or `images` for folders of classes")
        if has_folders:
            # Class folders are listed as a table with these two columns.
            return {"label": "label", "image": "image"} | keys
        return keys

    @model_validator(mode="after")
    def _images_can_be_read(self) -> "Source":
        if isinstance(self.intensity, tuple):
            black, white = self.intensity
            if black >= white:
                raise ValueError("`intensity` is [black, white], the lower first")
        return self


class OtherCohort(Source):
    """A further cohort. Its label and subject columns default to those of `[data]`."""

    columns: dict[str, str] = {}  # from the main table's names to this table's
    values: dict[str, dict[Text, Text]] = {}  # by column, from its levels to the main table's


class DataSpec(Source):
    """The main cohort, and the role of each of its columns."""

    label: str
    name: str | None = None  # of the data set, as claims call it
    positive: Text | None = None
    padded_ids: Literal["same", "different"] | None = None  # whether 007 and 7 are one subject
    features: list[str] | None = None
    drop: list[str] = []
    keep: list[str] = []  # inputs, although they look like identifiers
    categorical: list[str] = []
    groups: list[str] = []
    bands: dict[str, list[FiniteFloat]] = {}
    intersections: list[list[str]] = []
    split: str | None = None
    cohort: str | None = None
    atlas: Annotated[str | None, NamesFiles] = None
    structures: dict[str, list[int]] = {}
    label_is_input: bool = False  # to reproduce a study that made this mistake
    link_scans: bool = True  # without subject IDs, scans that look alike count as one subject

    @model_validator(mode="after")
    def _keys_go_together(self) -> "DataSpec":
        if self.features is not None and self.drop:
            raise ValueError("give `features` or `drop`, not both")
        if bool(self.atlas) != bool(self.structures):
            raise ValueError("`atlas` and `structures` go together")
        if (self.regions or self.atlas) and not self.image:
            raise ValueError("`regions` and `atlas` need `image`")
        if self.visit and not self.subject:
            raise ValueError("`visit` needs `subject`")
        if any(len(columns) < 2 for columns in self.intersections):
            raise ValueError("each of `intersections` needs at least two columns")
        return self
