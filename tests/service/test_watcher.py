import pytest
from watchdog import events

from rmem_graph.service.watcher import Watcher, sends_events


@pytest.mark.parametrize(
    ("event", "wakes"),
    [
        (events.FileModifiedEvent("/p/notes/a.md"), True),
        (events.FileMovedEvent("/p/.a.swp", "/p/a.md"), True),
        (events.DirDeletedEvent("/p/notes"), True),
        (events.EventsLostEvent("/p"), True),
        (events.FileModifiedEvent("/p/train.py"), False),
        (events.FileModifiedEvent("/p/.aris/meta/events.jsonl"), False),
        (events.DirCreatedEvent("/p/.rmem/index"), False),
        (events.FileMovedEvent("/p/wiki/.x.query_pack.md.rmem-tmp", "/p/wiki/query_pack.md"), False),
    ],
)
def test_only_a_possible_change_of_notes_wakes_it(root, event, wakes):
    woken = []
    Watcher(root, lambda: woken.append(True), poll=True).dispatch(event)
    assert bool(woken) is wakes


def test_a_network_mount_is_polled(root, tmp_path):
    (mounts := tmp_path / "mounts").write_text(f"/dev/a / ext4 rw 0 0\nlab:/home {root} nfs4 rw 0 0\n")
    assert (sends_events(root / "deep", mounts), sends_events(tmp_path, mounts)) == (False, True)
