"""Ask the reviewer, or take its reply from an agent that asked it another way. Every call leaves a trace."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from indexers.decoding import printable
from indexers.secrets import mask
from rmem_graph.config import Config, config_files
from rmem_graph.errors import RmemError, UsageError
from rmem_graph.learn.replies import Reading, read_reply
from rmem_graph.learn.trace_files import Call, save_call, trace_mode

TIMEOUT_SECONDS = 900
_MAX_REPLY_BYTES = 4_000_000
_POLL_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class Review:
    text: str
    reading: Reading
    reviewer: str
    handed_in: bool
    trace: str | None
    notices: list[str]

    @property
    def run(self) -> str:
        return self.trace.split("/")[-2] if self.trace else ""


@dataclass(frozen=True, slots=True)
class Reviewer:
    """A command, or else a `response` that was handed in."""

    root: Path
    command: tuple[str, ...]
    response: str | None
    timeout: float

    @classmethod
    def of(cls, config: Config, command: str | None, response: str | None, timeout: float) -> "Reviewer":
        trace_mode()
        if not 0 < timeout < 10**7:
            raise UsageError(f"The timeout must be a positive number of seconds, not {timeout}.")
        if response is None:
            return cls(config.root, _words(command or config.reviewer, config.root), None, timeout)
        if command:
            raise UsageError("Give a reviewer command or hand in a response, not both.")
        return cls(config.root, (), response, timeout)

    @property
    def name(self) -> str:
        """The program alone: its arguments may hold a key, and this is written into files that get committed."""
        return Path(self.command[0]).name if self.command else "handed in"

    def ask(self, call: Call, *, run: str = "", new_run: bool = False) -> Review:
        """Raises when the call fails or the reply has no score, after keeping the trace."""
        started = time.monotonic()
        text, failure = (self.response, "") if self.response is not None else self._run(call.prompt)
        reading = None if failure else read_reply(text, call.prompt)
        failure = failure or ("" if reading else "gave no score, such as `Score: 6/10`")
        call = replace(
            call,
            response=text,
            tool=mask(shlex.join(self.command)) or self.name,
            status="error" if failure else "ok",
            error=f"The reviewer {failure}" if failure else "",
            duration_ms=round((time.monotonic() - started) * 1000) if self.command else None,
            handed_in=not self.command,
        )
        saved = save_call(self.root, call, run=run, new_run=new_run)
        if not reading:
            kept = f"The call is kept in {saved.path}" if saved.path else "Tracing is off, so the call is not kept"
            raise RmemError(f"The reviewer ({self.name}) {failure}. {kept}. It does not count: ask again.")
        return Review(text, reading, self.name, not self.command, saved.id, saved.notices)

    def _run(self, prompt: str) -> tuple[str, str]:
        """What it printed, and how it failed if it did. Files stand in for pipes, which a stray child can hold open."""
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            stdin.write(prompt.encode("utf-8", "replace"))
            stdin.seek(0)
            try:
                process = subprocess.Popen(
                    self.command, stdin=stdin, stdout=out, stderr=err, cwd=self.root, start_new_session=True
                )
            except OSError as error:
                return "", f"could not be started: {error.strerror}"
            try:
                failure = self._wait(process, out.fileno(), err.fileno())
            finally:
                _end(process)
            out.seek(0)
            err.seek(max(os.fstat(err.fileno()).st_size - 2000, 0))
            said = mask(printable(err.read().decode("utf-8", "replace"))).strip().rpartition("\n")[2][:300]
            text = out.read(_MAX_REPLY_BYTES).decode("utf-8-sig", "replace")
            return text, f"{failure}: {said.rstrip('.')}" if failure and said else failure

    def _wait(self, process: "subprocess.Popen[bytes]", out: int, err: int) -> str:
        deadline = time.monotonic() + self.timeout
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if os.fstat(out).st_size > _MAX_REPLY_BYTES or os.fstat(err).st_size > 100 * _MAX_REPLY_BYTES:
                return f"printed more than {_MAX_REPLY_BYTES:,} bytes"
            if process.returncode is not None:
                return f"exited with status {process.returncode}" if process.returncode else ""
            if time.monotonic() > deadline:
                return f"timed out after {self.timeout:g} s (see --timeout)"


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Stop a reviewer that is still running, with the children in its process group."""
    if process.poll() is None:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _words(command: str, root: Path) -> tuple[str, ...]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise UsageError(f"Cannot read the reviewer command: {error}. Check its quotes.") from error
    if not words:
        raise UsageError(
            f'No reviewer is set. Put reviewer = "codex exec" in {config_files(root)[0]}, set RMEM_REVIEWER or give'
            " --reviewer. Or take the prompt from --print-prompt and hand in the reply with --response-file."
        )
    if not (program := shutil.which(os.path.expanduser(words[0]))):
        raise RmemError(f"The reviewer {words[0]!r} is not a program that can be run. Install it or give its path.")
    return os.path.abspath(program), *words[1:]
