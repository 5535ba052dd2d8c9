"""Running work: queue state and task-watchdog files."""

from indexers.model import Parsed, Source
from indexers.reviews import index_state

PATTERN = r"queue_state\.json"


def index_jobs(source: Source) -> Parsed:
    return index_state(source)
