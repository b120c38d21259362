from support import episode

from gamerdb import Memory


def test_groups_differences_and_failures(db):
    failing = {"action": "deploy east", "observation": "Error: region 7 is full", "error": True}
    with Memory(db) as memory:
        memory.ingest([episode(f"t{n}", [failing, "west"], n < 10, tags={"prompt": "v1"}) for n in range(41)])
        memory.ingest([episode(f"t{n}", ["west"], n < 35, tags={"prompt": "v2"}) for n in range(40)])
        found = memory.compare(by="prompt")
    assert [(group.name, group.episodes, group.errors.value) for group in found.groups] == [
        ("v1", 41, 1),
        ("v2", 40, 0),
    ]
    assert found.summary == ('"v2" against "v1": higher success, fewer errors, fewer steps.',)
    assert [(round(each.estimate.value, 9), each.paired_tasks) for each in found.differences][1:] == [
        (-1, 40),
        (-1, 40),
    ]
    assert [(each.error, each.change) for each in found.failures] == [("region 7 is full", "gone")]
