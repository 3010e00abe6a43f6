"""Keeps requests away from private, loopback and link-local addresses."""

import ipaddress
from collections.abc import Callable

from pagelake.fetch.fetcher import FetchError

# IPv6 ranges whose last 32 bits reach an IPv4 address: NAT64 (RFC 6052) and the old compatible form.
_EMBEDDING = (ipaddress.ip_network("64:ff9b::/96"), ipaddress.ip_network("::/96"))
# Reserved, though older Pythons call them global.
_RESERVED = (ipaddress.ip_network("192.0.0.0/24"), ipaddress.ip_network("64:ff9b:1::/48"))


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.strip("[]").partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.is_site_local:
            return False
        if any(ip in network for network in _EMBEDDING):
            ip = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        else:
            ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _RESERVED)


class AddressGuard:
    """Asked about the very address that is about to be connected, so a name cannot change its answer."""

    def __init__(self, may_be_private: Callable[[str], bool]) -> None:
        self._may_be_private = may_be_private

    def check(self, host: str, address: str) -> None:
        if not is_public(address) and not self._may_be_private(host):
            raise FetchError(
                f"refused: {address} is a private address (allow it with --allow-private, "
                "or allow_private in the host's fetch settings)",
                transient=False,
            )
