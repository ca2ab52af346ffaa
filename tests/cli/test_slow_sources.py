"""Rows from a slow pipe go on while the pipe is still open."""

import os
import select
import subprocess
import zlib
from contextlib import contextmanager

import pytest
from support import PATIENCE, argv, read

JSONL = "--in-format jsonl --out-format jsonl"
SOON = "--out-batch-timeout 20ms"


class Run:
    def __init__(self, process):
        self.process = process

    def send(self, data):
        self.process.stdin.write(data.encode() if isinstance(data, str) else data)

    def has_output(self, seconds):
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def receive(self):
        assert self.has_output(PATIENCE / 10), "the rows are held back"
        data = os.read(self.process.stdout.fileno(), 65_536)
        assert data, self.process.stderr.read().decode()
        return data

    def expect(self, text, decode=bytes):
        got = b""
        while len(got) < len(text.encode()):
            got += decode(self.receive())
        assert got.decode() == text

    def finish(self, status=0):
        out, err = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == status, err.decode()
        return out.decode()


@contextmanager
def running(options, target="-"):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(argv(f"copy - {target} {options}"), bufsize=0, **pipes) as process:
        try:
            yield Run(process)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("options", "sent", "wanted"),
    [
        ("", "n,t\n1,a\n", "n,t\n1,a\n"),
        ("--out-format jsonl --type n=int --type t=text", "n,t\n1,a\n", '{"n":1,"t":"a"}\n'),
        ("--in-format jsonl --select n", '{"n": 1, "t": "a"}\n', "n\n1\n"),
        (f"{JSONL} --select n", '{"n": 1, "t": "a"}\n', '{"n":1}\n'),
    ],
)
def test_rows_of_known_types_go_on_with_no_option(options, sent, wanted):
    with running(options) as run:
        run.send(sent)
        run.expect(wanted)
        assert run.finish() == ""


@pytest.mark.parametrize("pace", [SOON, "--out-batch-size 1 --out-batch-timeout 1h"])
@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ("", ["n,t\n1,a\n", "2,b\n3,", "c\n"]),
        ("", ["n;t\r\n1;a\r\n", '2;b\r\n3;"c', '"\r\n']),
        ("", ["n,t\n1,a\n".encode("utf-16"), b"2\0,\0b\0\n\x003", b"\0,\0c\0\n\0"]),
        ("--in-encoding gbk", ["n,t\n1,a\n", "2,b\n", "3,c\n"]),
        ("--in-format jsonl", ['{"n":1,"t":"a"}\n', '{"n":2,"t":"b"}\n{"n"', ':3,"t":"c"}\n']),
        ("--in-format json", ['[\n{"n":1,"t":"a"},\n', '{"n":2,"t":"b"}', ',{"n":3,"t":"c"}]']),
        ("--in-format json", ['[{"n":1,"t":"a"}', ',{"n":2,"t":"b"},{"n"', ':3,"t":"c"}]']),
    ],
    ids=["csv", "crlf", "utf-16", "gbk", "jsonl", "array", "array on one line"],
)
def test_each_row_arrives_before_the_next_is_whole(options, sent, pace):
    with running(f"{options} {pace} --out-format jsonl") as run:
        for n, (part, letter) in enumerate(zip(sent, "abc", strict=True), 1):
            run.send(part)
            run.expect(f'{{"n":{n},"t":"{letter}"}}\n')
        assert run.finish() == ""


def test_rows_wait_until_the_batch_is_full():
    with running(f"{JSONL} --out-batch-size 3 --out-batch-timeout 1h") as run:
        for _ in range(2):
            run.send('{"n":1}\n{"n":2}\n')
            assert not run.has_output(0.2)
            run.send('{"n":3}\n')
            run.expect('{"n":1}\n{"n":2}\n{"n":3}\n')
        run.send('{"n":4}\n')
        assert run.finish() == '{"n":4}\n'


def test_a_steady_trickle_does_not_put_off_the_timeout():
    with running(f"{JSONL} --out-batch-size 1000000 --out-batch-timeout 100ms") as run:
        for _ in range(1000):
            run.send('{"n":1}\n')
            if run.has_output(0.01):
                break
        assert run.has_output(0)


def test_rows_of_unknown_types_wait_for_the_end():
    with running("--out-format jsonl") as run:
        run.send("n,t\n1,a\n")
        assert not run.has_output(0.7)
        run.send("x,b\n")
        assert run.finish() == '{"n":"1","t":"a"}\n{"n":"x","t":"b"}\n'


@pytest.mark.parametrize(
    ("options", "first", "late"),
    [("--out-format jsonl", "n\n1\n", "x\n"), (JSONL, '{"n":1}\n', '{"n":2,"memo":"late"}\n')],
)
def test_a_later_row_that_does_not_fit_stops_the_run(options, first, late):
    with running(f"{options} {SOON}") as run:
        run.send(first)
        run.expect('{"n":1}\n')
        run.send(late)
        assert run.finish(status=4) == ""


def test_a_bad_row_does_not_hold_up_the_others():
    with running(f"{JSONL} {SOON} --rejects bad.csv") as run:
        for _ in range(2):
            run.send('{"n":1}\noops\n')
            run.expect('{"n":1}\n')
        run.finish()
    assert read("bad.csv").count("\n") == 3


def test_limit_ends_the_run_while_the_pipe_is_open():
    with running(f"{SOON} --limit 1") as run:
        run.send("n,t\n1,a\n2,b\n")
        run.expect("n,t\n1,a\n")
        assert run.process.wait(PATIENCE / 10) == 0


def test_gzip_in_and_out():
    packer, unpacker = zlib.compressobj(wbits=31), zlib.decompressobj(wbits=31)
    with running(f"{SOON} --in-compression gzip --out-compression gzip") as run:
        for text in ["n,t\n1,a\n", "2,b\n"]:
            run.send(packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH))
            run.expect(text, unpacker.decompress)


def test_a_named_pipe_as_the_target():
    os.mkfifo("out.csv")
    with open("out.csv", "r+b", buffering=0) as pipe, running(SOON, "out.csv") as run:
        run.send("n,t\n1,a\n")
        got = b""
        while got != b"n,t\n1,a\n":
            assert select.select([pipe], [], [], PATIENCE / 10)[0], got
            got += pipe.read(100)
        run.finish()
