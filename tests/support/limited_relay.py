"""A stub relay process that reports a field with a `limitation`, followed by a focus change."""

from foreword.input_method.protocol import HEARTBEAT, InputState


def run_relay(pipe, _config):
    states = InputState(serial=1, limitation="Update IBus."), InputState(serial=2)
    for message in (*states, HEARTBEAT):
        pipe.send(message)
    while (message := pipe.recv()) is not None:
        if message == HEARTBEAT:
            pipe.send(HEARTBEAT)
