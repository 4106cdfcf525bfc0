"""Pictures of places for curators. They go from the footage to the response, and are never written anywhere."""

from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from rayflow.contacts.glimpses import Glimpse
from rayflow.errors import RayflowError
from rayflow.footage.recording import Recording
from rayflow.store.store import Store


class Pictures:
    """The replicas of one node share a darkroom, which starts with the first picture."""

    def __init__(self, store: Store, models: str | None) -> None:
        self._store, self._models = store, models
        self._darkroom: Any = None  # Ray ends an actor once its maker lets go of it

    async def get(self, recording: Recording, glimpse: Glimpse) -> tuple[bytes, bool]:
        """A JPEG, and whether it had to be blurred whole."""
        darkroom = self._darkroom = self._darkroom or self._find_darkroom()
        try:
            made: tuple[bytes, bool] = await darkroom.picture.remote(recording, glimpse)
        except RayTaskError as error:
            known = isinstance(error.cause, RayflowError)
            raise error.cause if known else RayflowError(f"The picture can't be made: {error.cause}") from error
        except RayError as error:
            self._darkroom = None
            raise RayflowError("The process that makes pictures has stopped. Load the page again.") from error
        return made

    def _find_darkroom(self) -> Any:
        node = ray.get_runtime_context().get_node_id()  # the store and the footage may be on this node's disk
        actor: Any = ray.remote(num_cpus=0, label_selector={"ray.io/node-id": node})(_Lazy)
        named = actor.options(name=f"darkroom {self._store.opaque(node)}", get_if_exists=True)
        return named.remote(self._store, self._models)


class _Lazy:
    """Loads torch and FFmpeg in the actor alone."""

    def __init__(self, store: Store, models: str | None) -> None:
        from rayflow.serve.darkroom import Darkroom

        self._darkroom = Darkroom(store, models)

    def picture(self, recording: Recording, glimpse: Glimpse) -> tuple[bytes, bool]:
        return self._darkroom.picture(recording, glimpse)
