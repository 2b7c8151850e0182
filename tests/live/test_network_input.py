"""The UDP listener, with a real client on loopback."""

import logging
import socket
import time
from contextlib import closing

from addon.live.network_input import NetworkInput
from addon.live.udp import UdpListener
from addon.model.sound import Voice


def test_each_dropped_packet_is_logged_with_its_cause(caplog):
    caplog.set_level(logging.DEBUG, "addon.live")
    packets = [b"a" * 9000, b"smirk 1", *[b"event go 1"] * 33]
    with closing(UdpListener(0)) as listener, socket.socket(type=socket.SOCK_DGRAM) as client:
        for packet in packets:
            client.sendto(packet, listener.address)
        deadline = time.monotonic() + 30
        while listener.received < len(packets) and time.monotonic() < deadline:
            time.sleep(0.01)
        NetworkInput(listener, None, Voice(), print).tick(0.1)
    assert [message.partition(": ")[2] for message in caplog.messages] == [
        "larger than 8192 bytes",
        "unknown channel 'smirk'",
        "32 packets are waiting already",
    ]
