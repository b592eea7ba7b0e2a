from typing import Annotated, Literal

import msgspec
import pytest

from monitoring.web.settings_form import SettingsForm


class Knobs(msgspec.Struct, frozen=True):
    on: bool = True
    cpu_ratio: Annotated[float, msgspec.Meta(gt=1, description="From here.")] = 10
    most: Annotated[int, msgspec.Meta(ge=1)] | None = None
    policy: Literal["spread", "binpack"] = "spread"
    names: tuple[str, ...] = ()
    weights: dict[str, int] = {}

    def __post_init__(self):
        if "all" in self.names:
            raise ValueError("Name them one by one.")


TYPED = {"cpu_ratio": "2.5", "most": "", "policy": "binpack", "names": "a\r\n\r\n b ", "weights": '{"a": 2}'}


def test_typed_text_becomes_settings():
    form = SettingsForm(Knobs(most=3), TYPED)
    assert form.is_valid()
    assert form.value == Knobs(False, 2.5, None, "binpack", ("a", "b"), {"a": 2})
    assert (form["cpu_ratio"].label, form["cpu_ratio"].help_text) == ("CPU ratio", "From here.")


@pytest.mark.parametrize(
    ("field", "text", "blamed"),
    [
        ("cpu_ratio", "1", "cpu_ratio"),
        ("cpu_ratio", "nan", "cpu_ratio"),
        ("cpu_ratio", "", "cpu_ratio"),
        ("most", "0", "most"),
        ("policy", "other", "policy"),
        ("weights", '{"a": "b"}', "weights"),
        ("names", "all", "__all__"),
    ],
)
def test_an_error_names_its_field(field, text, blamed):
    assert list(SettingsForm(Knobs(), TYPED | {field: text}).errors) == [blamed]
