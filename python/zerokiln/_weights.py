"""The weights of a network of your own, in the folder of its run."""

import os
from pathlib import Path
from typing import Any

FILE = "weights"


class Weights:
    """It does nothing without a folder, or for a network that cannot save and load itself."""

    def __init__(self, network: Any, folder: Path | None) -> None:
        can_be_kept = hasattr(network, "save_weights") and hasattr(network, "load_weights")
        self.path = folder.absolute() / FILE if folder and can_be_kept else None
        self.network = network
        # A child of `fork` has a copy of the network, which nobody trains.
        self.process = os.getpid()

    def are_saved(self) -> bool:
        return self.path is not None and self.path.is_file()

    def load(self) -> None:
        if self.path:
            with self.path.open("rb") as file:
                self.network.load_weights(file)

    def save(self) -> None:
        """The old file stays until the new one is whole. A run that has been deleted is not brought back."""
        if not self.path or self.process != os.getpid() or not self.path.parent.is_dir():
            return
        draft = self.path.with_suffix(".part")
        with draft.open("wb") as file:
            self.network.save_weights(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path)
