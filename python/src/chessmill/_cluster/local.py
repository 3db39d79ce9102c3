"""Ray on this machine alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock


@contextmanager
def loopback_only() -> Iterator[None]:
    """Keeps the Ray nodes that are started within it from contacting anything but each other.

    Left alone, Ray finds its address by aiming a socket at a public name server and listens on
    every interface. Its API server asks the clouds' metadata services where it is running, even
    with usage reports and the dashboard off. No option stops that, so it is not started.
    """
    # Despite its name, this makes a node on any system use the loopback address.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with (
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
        # On finding a TPU, Ray would ask Google's metadata service about it.
        mock.patch("ray._private.accelerators.get_all_accelerator_resource_names", set),
    ):
        yield
