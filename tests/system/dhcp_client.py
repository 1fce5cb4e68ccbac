"""Asks for an address as a machine's firmware does, and prints the offer as JSON, or null.

usage: dhcp_client.py INTERFACE MAC bios|uefi|ipxe SECONDS
"""

import json
import os
import socket
import sys

OPTIONS = {"bios": b"\x5d\x02\x00\x00", "uefi": b"\x5d\x02\x00\x07", "ipxe": b"\x4d\x04iPXE"}


def discover(interface, mac, firmware, seconds):
    exchange = os.urandom(4)
    packet = b"\x01\x01\x06\x00" + exchange + b"\x00\x00\x80\x00" + bytes(16)  # Answer to all.
    packet += bytes.fromhex(mac.replace(":", "")).ljust(208, b"\x00") + b"\x63\x82\x53\x63"
    packet += b"\x35\x01\x01" + OPTIONS[firmware] + b"\xff"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as port:
        port.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        port.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
        port.bind(("", 68))
        port.settimeout(float(seconds))
        port.sendto(packet.ljust(300, b"\x00"), ("255.255.255.255", 67))
        try:
            while (offer := port.recv(2000))[4:8] != exchange:
                pass
        except TimeoutError:
            return None
    return {"address": socket.inet_ntoa(offer[16:20]), "server": socket.inet_ntoa(offer[20:24]),
            "file": offer[108:236].rstrip(b"\x00").decode()}


if __name__ == "__main__":
    print(json.dumps(discover(*sys.argv[1:])))
