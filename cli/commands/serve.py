"""`diabolo serve`. Its flags have TF Serving's names."""

import logging
import sys
from functools import partial
from typing import Any

from typer.core import TyperCommand

from ...schemas.serving_options import ServerOptions
from ..console import print_result
from ..inference import lean_tensorflow
from ..options import Json
from ..settings_options import options_of, with_options


class ServeCommand(TyperCommand):
    """Also takes a switch as TF Serving's scripts write it: `--flag=true` or `--flag=false`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spellings = {}
        for option in self.params:
            for on, off in zip(option.opts, option.secondary_opts, strict=False):
                spellings |= {f"{on}=true": on, f"{on}=false": off}
        return super().parse_args(ctx, [spellings.get(arg, arg) for arg in args])


@with_options("options", ServerOptions, options_of(ServerOptions, gflags=True))
def serve(options: ServerOptions, as_json: Json = False) -> None:
    """Serve the workspace's models over TF Serving's gRPC and REST APIs."""
    from ...serving.server.config import ServerConfig

    config = ServerConfig(options)
    with lean_tensorflow():
        from ...serving.server import model_server

        _show_log()
        model_server.serve(config, partial(_announce, as_json=as_json))


def _show_log() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    logging.getLogger("diabolo").addHandler(handler)
    for library in ("aiohttp.server", "asyncio", "grpc._cython.cygrpc"):
        logging.getLogger(library).setLevel(logging.ERROR)
        logging.getLogger(library).addHandler(handler)


def _announce(ready: Any, as_json: bool) -> None:
    lines = [
        f"Serving {name}, version {', '.join(map(str, versions)) or 'none yet'}."
        for name, versions in ready.models.items()
    ]
    lines.append(f"gRPC: {ready.grpc}")
    if ready.rest:
        lines.append(f"REST: http://{ready.rest}/v1/models/{next(iter(ready.models), '')}")
    lines.append("Ready. New versions are picked up as they are pushed. Ctrl-C stops it.")
    print_result(as_json, ready._asdict(), "\n".join(lines))
