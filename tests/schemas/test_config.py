import numpy as np
import pytest

from diabolo.schemas.config import load_config
from diabolo.schemas.data_options import DataOptions
from diabolo.schemas.errors import InputError

ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def config_from(tmp_path, text, assignments=(), **options):
    path = tmp_path / "run.yaml"
    path.write_text(text)
    return load_config(path, assignments, options)


def test_options_win_over_assignments_and_those_over_the_file(tmp_path):
    text = "data: a.csv\ncode-size: 2\nepochs: 2\nseed: 2\nlabel:\n"
    config = config_from(tmp_path, text, ["epochs=3", "seed=3"], seed=4, code_size=None)
    assert (config.code_size, config.epochs, config.seed, config.label) == (2, 3, 4, None)


@pytest.mark.parametrize("word", ["no", "on", "007", "1.10", "2020-01-01"])
def test_a_column_keeps_the_name_that_was_typed(tmp_path, word):
    config = config_from(tmp_path, f"data: a.csv\nlabel: {word}\n", [f"id={word}"])
    assert config.label == config.id == word


def test_a_dotted_assignment_adds_to_a_slot(tmp_path):
    text = "data: a.csv\nbody: {tied: true}\n"
    body = config_from(tmp_path, text, ["body.hidden=[16, 8]"]).recipe().body
    assert (body.tied, body.hidden) == (True, (16, 8))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: a\ncode_sise: 3", "Did you mean `code_size`"),
        ("data: a\ncode_size: 0", "`code_size` is '0'"),
        ("data: a\nname: ../elsewhere", "cannot name a model"),
        ("code_size: 3", "`data` is needed"),
        ("data: [a", "not valid YAML"),
        ("- a", "key: value"),
        ("data: " + "[" * 600, "more than 20 levels"),
        ("data: " + "[" * 30 + "]" * 30, "more than 20 levels"),
        ("data: a\n" + "# padding\n" * 110_000, "over 1 MB"),
        (ALIASES, "more than 200,000 values"),
        ("data: !!python/object/apply:os.getcwd []", "`data` is \\[\\]"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        config_from(tmp_path, text)


def test_a_model_setting_is_no_part_of_the_data_settings():
    one, other = (load_config(None, [], {"data": "a", "epochs": n}) for n in (1, 2))
    assert one.only(DataOptions) == other.only(DataOptions)


def test_a_normal_label_says_nothing_of_the_rows_without_one():
    assert not load_config(None, [], {"data": "a", "label": "y", "normal": 0}).clean


def test_a_python_caller_may_give_numpy_scalars():
    options = {"data": "a", "label": "y", "normal": np.False_, "code_size": np.int64(3)}
    config = load_config(None, [], options)
    assert (config.normal, config.code_size) == ("False", 3)
