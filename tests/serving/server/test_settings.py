import pytest

from diabolo.schemas.errors import InputError
from diabolo.schemas.serving_options import ServerOptions
from diabolo.serving.server import settings


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (
            lambda file: settings.ServerConfig(ServerOptions(model_config_file=file)),
            "model_config_lst {}",
            "model_config_lst",
        ),
        (settings.read_batching, "max_batch_size: 8", "Expected"),
        (settings.read_batching, "num_batch_threads { value: 0 }", "at least 1"),
        (settings.read_batching, "allowed_batch_sizes: 8", "the maximum, 1000"),
        (settings.read_tls, 'server_key: "key.pem"', "PEM text itself"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, read, text, cause):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=f"{tmp_path}/config.*{cause}"):
        read(tmp_path / "config")


def test_batching_has_tf_servings_defaults():
    rules = settings.read_batching(None)
    assert (rules.max_batch_size, rules.batch_timeout_micros) == (1000, 0)
    assert (rules.max_enqueued_batches, rules.enable_large_batch_splitting) == (10, False)
