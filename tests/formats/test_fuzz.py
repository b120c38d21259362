"""Damaged logs give episodes or a GamerError, and nothing else. The test runs this file in a process with limits."""

import gzip
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROUNDS = 100_000 if os.environ.get("GAMERDB_LONG_TESTS") else 1500
ODD_VALUES = [None, True, 0, -1, 1e308, float("nan"), 10**400, "", " ", "\ud800", "\0", "{", "[[]]", "Action:", "user"]
ODD_VALUES += [[], {}, [None], [[]], [{}], {"": {}}, ["a"], {"role": "tool"}, {"type": []}, "<action>" * 5000]
ODD_BYTES = [b"", b"\0", b"\xff", b'"', b",", b"\n", b"\r", b"{", b"[" * 3000, b"\\u", b"9" * 5000, b"\xff\xfe"]


def damaged_value(value, chance):
    """A copy with one part replaced, removed or repeated."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    value = value.copy()
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    elif isinstance(value, list) and chance.random() < 0.1:
        value.append(value[key])
    else:
        value[key] = damaged_value(value[key], chance)
    return value


def damaged_bytes(data, chance):
    start = chance.randrange(len(data) + 1)
    return data[:start] + chance.choice(ODD_BYTES) + data[start + chance.choice([0, 1, 20, len(data)]) :]


def binary_samples(folder):
    import duckdb
    from formats.samples import INSPECT
    from formats.test_tables import TABLE

    (folder / "steps.csv").write_text(TABLE, encoding="utf-8")
    duckdb.connect().execute(f"COPY (FROM '{folder / 'steps.csv'}') TO '{folder / 'steps.parquet'}'")
    with zipfile.ZipFile(folder / "run.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.json", json.dumps({"eval": INSPECT["eval"]}))
        archive.writestr("samples/1.json", json.dumps(INSPECT["samples"][0]))
    files = [(folder / name).read_bytes() for name in ("steps.parquet", "run.eval")]
    return [*files, gzip.compress(TABLE.encode()), TABLE.encode("utf-16"), *[TABLE.encode()] * 6]


def fuzz(folder, rounds):
    from formats.samples import SAMPLES, read
    from formats.sessions import SESSIONS
    from formats.test_chat import DIALECTS

    from gamerdb import GamerError, Memory

    logs = [records for records, *_ in SAMPLES.values()] + [[{"messages": each}] for each in DIALECTS.values()]
    logs += [SAMPLES["native"][0] * 3, *SESSIONS.values()]
    binaries, path, accepted, refused = binary_samples(folder), folder / "log.jsonl", [], 0
    for seed in range(rounds):
        chance = random.Random(seed)
        records = chance.choice(logs)
        for _ in range(chance.randint(1, 3)):
            records = damaged_value(records, chance)
        records = records if isinstance(records, list) else [records]
        data = "\n".join(json.dumps(record, indent=chance.choice([None, None, None, 1])) for record in records).encode()
        if (kind := chance.random()) < 0.25:
            data = damaged_bytes(data if kind < 0.15 else chance.choice(binaries), chance)
        (file := path if kind > 0.25 else path.with_suffix("")).write_bytes(data)
        options = {"skip_bad": chance.random() < 0.3, "format": chance.choice([None] * 100 + list(SAMPLES))}
        options |= chance.choice(
            [{}] * 9 + [{"success_threshold": 0.5}, {"outcomes": file}, {"mapping": {"task": "a.b"}}]
        )
        try:
            accepted += read([each for each in records if not isinstance(each, str)] if kind > 0.9 else file, **options)
        except GamerError:
            refused += 1
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise
    with Memory(folder / "fuzz.gamerdb") as memory:
        memory.ingest(accepted)
    assert min(len(accepted), refused) > rounds / 10


def test_damaged_logs_raise_only_our_errors(tmp_path):
    pytest.importorskip("resource")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, __file__, tmp_path, str(ROUNDS)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]


if __name__ == "__main__":
    import resource

    seconds = 30 + int(sys.argv[2]) // 100
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    fuzz(Path(sys.argv[1]), int(sys.argv[2]))
