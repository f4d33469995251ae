"""Two hosts on one machine: network namespaces, joined by one cable and to nothing else."""

import contextlib
import json
import subprocess
import time
import uuid

import pytest

_UNSHARE = ["unshare", "--net", "--mount"]

# Fast DDS goes through shared memory when two processes have the same machine id.
_BOOT = """
mount -t tmpfs tmpfs /dev/shm
if [ -e /etc/machine-id ]; then
  echo "$0" > /dev/shm/machine-id
  mount --bind /dev/shm/machine-id /etc/machine-id
fi
ip link set lo up
echo up
exec cat
"""


class Host:
    def __init__(self, stack, address, peer):
        self.address = address
        command = [*_UNSHARE, "sh", "-ec", _BOOT, uuid.uuid4().hex]
        # The namespaces last as long as this process, which ends with its input.
        holder = stack.enter_context(subprocess.Popen(command, stdin=-1, stdout=-1))
        assert holder.stdout.readline() == b"up\n"
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={self.pid}", "--net", "--mount"]
        self.prefix += ["env", f"ROS_STATIC_PEERS={peer}", "ROS_LOCALHOST_ONLY=0"]

    def run(self, command):
        return subprocess.run([*self.prefix, *command.split()], stdout=-1, check=True).stdout

    def lose(self, percent):
        """From now on, drop this share of the packets that arrive by the cable."""
        self.run("nft add table inet cable")
        self.run("nft add chain inet cable in { type filter hook input priority 0 ; }")
        self.run("nft flush chain inet cable in")
        if percent:
            chance = f"numgen random mod 100 <= {percent - 1}"
            self.run(f"nft add rule inet cable in iifname cable {chance} counter drop")

    def lost(self):
        """How many packets the last `lose` has dropped."""
        rule = json.loads(self.run("nft --json list chain inet cable in"))["nftables"][-1]["rule"]
        return rule["expr"][-2]["counter"]["packets"]


@contextlib.contextmanager
def two_hosts():
    if subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("making network namespaces needs root")
    addresses = "192.0.2.1", "192.0.2.2"
    with contextlib.ExitStack() as stack:
        first, second = Host(stack, *addresses), Host(stack, *reversed(addresses))
        first.run(f"ip link add name cable type veth peer name cable netns {second.pid}")
        for host in (first, second):
            host.run(f"ip address add {host.address}/30 dev cable")
            host.run("ip link set cable up")
        # The kernel takes up to a second to call a link running, and Fast DDS looks only once.
        for _ in range(100):
            if all(b"state UP" in host.run("ip link show cable") for host in (first, second)):
                break
            time.sleep(0.1)
        yield first, second
