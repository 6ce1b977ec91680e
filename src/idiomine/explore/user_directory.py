"""The user's own directory, which holds the secret of the access tokens and the decisions on built-in lists."""

from pathlib import Path

from platformdirs import user_data_path

from idiomine.io.permissions import PRIVATE_DIRECTORY_MODE


def create_user_directory() -> Path:
    directory = user_data_path("idiomine") / "explore"
    directory.mkdir(PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
    return directory
