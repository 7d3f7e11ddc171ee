"""Starts the two ends, each ours or the user's, and joins them to the relay."""

import json
import os
import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from spdm_bench.base.processes import LOOPBACK, STOP_SECONDS, free_port
from spdm_bench.build.peers import REQUESTER_STEP, RESPONDER_STEP
from spdm_bench.config.settings import Settings
from spdm_bench.config.settings.peers import COMMAND_SETTINGS, OURS, PORT
from spdm_bench.machine.credentials import Credentials, credentials_for
from spdm_bench.machine.host.affinity import on_one_cpu
from spdm_bench.machine.host.shell import Host
from spdm_bench.machine.memory_files import memory_file
from spdm_bench.machine.peers.frames import SHUT_DOWN, End, Frame
from spdm_bench.machine.peers.program import GLANCE_SECONDS, PeerError, Program, running
from spdm_bench.machine.peers.relay import Exchange, relay

LISTEN_GLANCE_SECONDS = 0.005


@dataclass
class Rehearsal:
    """A connection at the link's speed, with all that our own end saw of it."""

    exchanges: list[Exchange] = field(default_factory=list)
    failure: PeerError | None = None
    clear: dict[bytes, bytes] = field(default_factory=dict)
    """By its bytes on the wire, what a message holds. Empty if neither end is ours."""
    dhe_secrets: list[str] = field(default_factory=list)


def session_kinds(settings: Settings) -> str:
    """Of our own ends. `auto` has a PSK session too if the other end can know the key."""
    if settings.session != "auto":
        return settings.session
    are_all_ours = {getattr(settings, key) for key in COMMAND_SETTINGS} <= {"", OURS}
    return "both" if settings.psk_file or are_all_ours else "certificate"


class Pair:
    def __init__(self, host: Host, responder: str) -> None:
        self._host, self._settings = host, host.settings
        self._responder = "" if responder == OURS else responder
        self._requester = "" if host.settings.requester == OURS else host.settings.requester

    @property
    def has_own_end(self) -> bool:
        return not (self._responder and self._requester)

    def rehearse(self) -> Rehearsal:
        """Its times say little, as our end writes each message down."""
        found = Rehearsal()
        with memory_file("events", []) as events:
            trace = [f"--trace={events}"]
            try:
                with self._serving(trace) as responder:
                    own = trace if self._responder else []
                    self._converse(responder, found.exchanges, own, self._settings)
            except PeerError as error:
                found.failure = error
            for event in map(json.loads, events.read_text().split("\n")[:-1]):
                if event["event"] == "dhe_secret":
                    found.dhe_secrets.append(event["secret"])
                elif event["event"] == "message":
                    found.clear[bytes.fromhex(event["wire"])] = bytes.fromhex(event["clear"])
        return found

    def measure(self, count: int) -> list[list[Exchange]]:
        """One responder serves that many requesters in turn, and no message is held."""
        connections: list[list[Exchange]] = [[] for _ in range(count)]
        # The ends take turns, and waking another CPU only adds noise.
        with on_one_cpu(), self._serving() as responder:
            for exchanges in connections:
                self._converse(responder, exchanges)
        return connections

    @contextmanager
    def _serving(self, options: Sequence[str] = ()) -> Iterator[End]:
        with ExitStack() as stack:
            if self._responder:
                port = self._responder_port()
                program = self._start(stack, "responder", self._responder, port)
                connection = stack.enter_context(self._connect(program, port))
            else:
                firmware = f"--firmware={self._settings.device_firmware}"
                folder = f"--credentials={self._credentials.device}"
                serve = str(self._host.built(RESPONDER_STEP, -1))
                command = [serve, *self._algorithms(), folder, firmware, *options]
                program, connection = self._start_ours(stack, "responder", command)
            yield (end := End(connection, program, self._settings.case_timeout))
            with suppress(PeerError):
                end.send(Frame(SHUT_DOWN))
                program.has_ended(GLANCE_SECONDS)

    def _converse(
        self,
        responder: End,
        exchanges: list[Exchange],
        options: Sequence[str] = (),
        model: Settings | None = None,
    ) -> None:
        """Run the requester once. `exchanges` keeps what crossed, even if that fails."""
        patience = self._settings.case_timeout
        with ExitStack() as stack:
            if self._requester:
                fixed = 0 if PORT in self._requester else self._settings.requester_port
                listener = stack.enter_context(_listen(fixed, "requester_port"))
                port = listener.getsockname()[1]
                program = self._start(stack, "requester", self._requester, port)
                connection = stack.enter_context(self._accept(program, listener))
            else:
                folder = f"--credentials={self._credentials.guest}"
                command = [str(self._host.built(REQUESTER_STEP)), *self._algorithms(), folder]
                program, connection = self._start_ours(stack, "requester", [*command, *options])
            for exchange in relay(End(connection, program, patience), responder, model):
                exchanges.append(exchange)
            connection.close()
            for _ in program.glances(patience, f"left, and had not ended {patience:g} s later"):
                if program.has_ended(GLANCE_SECONDS):
                    break
            responder.program.check_output()
            if program.process.returncode:
                failure = program.failure(program.ending)
                raise PeerError(f"{failure}. {responder.program.last_words}{self._hint(failure)}")
            if not exchanges:
                raise program.failure("sent no message")

    def _hint(self, failure: PeerError) -> str:
        has_root = self._settings.device_root or self._settings.device_chain
        if self._requester or has_root or "output: certificate: " not in str(failure):
            return ""
        return ". Give the root of the responder's certificates with --set device_root=FILE"

    @property
    def _credentials(self) -> Credentials:
        """A root without a chain is an outside end's, and our own end keeps the generated one."""
        settings = self._settings
        applies = {
            "device_root": self._responder or settings.device_chain,
            "guest_root": self._requester or settings.guest_chain,
        }
        unused = {key: "" for key in applies if not applies[key]}
        return credentials_for(settings.model_copy(update=unused))

    def _algorithms(self) -> list[str]:
        chosen = self._settings.algorithms("serve") | {"session": session_kinds(self._settings)}
        return [f"--set={key}={value}" for key, value in chosen.items()]

    def _start(self, stack: ExitStack, role: str, command: str, port: int) -> Program:
        words = ["sh", "-c", command.replace(PORT, str(port))]
        return stack.enter_context(running(role, words, self._host.log_dir))

    def _start_ours(
        self, stack: ExitStack, role: str, command: Sequence[str]
    ) -> tuple[Program, socket.socket]:
        """Over TCP like any other, so that the socket costs it the same."""
        with _listen(0) as listener, socket.create_connection(listener.getsockname()) as theirs:
            theirs.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            program = stack.enter_context(running(role, command, self._host.log_dir, theirs))
            return program, stack.enter_context(listener.accept()[0])

    def _responder_port(self) -> int:
        if PORT in self._responder:
            return free_port()
        # Or else the relay would talk to whoever has that port.
        _listen(self._settings.responder_port, "responder_port").close()
        return self._settings.responder_port

    def _connect(self, program: Program, port: int) -> socket.socket:
        """The first connection is kept, as spdm-emu ends when one is dropped."""
        seconds = self._settings.boot_timeout
        deed = f"did not listen on its port within {seconds:g} s, which is boot_timeout"
        for _ in program.glances(seconds, deed):
            with suppress(OSError):
                connection = socket.create_connection((LOOPBACK, port), STOP_SECONDS)
                # A port that nobody listens on can be connected to itself.
                if connection.getsockname() != connection.getpeername():
                    return connection
                connection.close()
            if program.has_ended(LISTEN_GLANCE_SECONDS):
                break
        raise program.failure(f"{program.ending} before it listened")

    def _accept(self, program: Program, listener: socket.socket) -> socket.socket:
        seconds = self._settings.boot_timeout
        deed = f"did not connect to its port within {seconds:g} s, which is boot_timeout"
        for _ in program.glances(seconds, deed):
            ready, _, _ = select.select([listener.fileno(), program.ended], [], [], GLANCE_SECONDS)
            if listener.fileno() in ready:
                return listener.accept()[0]
            if ready:
                break
        raise program.failure(f"{program.ending} before it connected")


def _listen(port: int, setting: str = "") -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise PeerError(f"cannot use {setting or 'port'} {port}: {cause}") from None
