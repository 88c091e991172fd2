import pytest

from diabolo.schemas.errors import InputError
from diabolo.schemas.serving_options import ServerOptions
from diabolo.serving.server import config


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (
            lambda file: config.ServerConfig(ServerOptions(model_config_file=file)),
            "model_config_lst {}",
            "model_config_lst",
        ),
        (config.read_batching, "max_batch_size: 8", "Expected"),
        (config.read_batching, "num_batch_threads { value: 0 }", "at least 1"),
        (config.read_batching, "allowed_batch_sizes: 8", "the maximum, 1000"),
        (config.read_tls, 'server_key: "key.pem"', "PEM text itself"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, read, text, cause):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=f"{tmp_path}/config.*{cause}"):
        read(tmp_path / "config")


def test_batching_has_tf_servings_defaults():
    rules = config.read_batching(None)
    assert (rules.max_batch_size, rules.batch_timeout_micros) == (1000, 0)
    assert (rules.max_enqueued_batches, rules.enable_large_batch_splitting) == (10, False)
