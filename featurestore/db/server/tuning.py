"""The embedded server's configuration, rewritten at each start to suit the machine."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from featurestore.parallel.workers import core_count

_MB = 1 << 20
_GB = 1 << 30

# Only the owner can reach the socket, so it needs no password. The port always does.
ACCESS_RULES = """\
local all         all              trust
local replication all              trust
host  all         all 127.0.0.1/32 scram-sha-256
host  replication all 127.0.0.1/32 scram-sha-256
"""


def analytic_settings(memory: int, cores: int) -> dict[str, str | int]:
    """For a few large loads and scans, on a machine that also runs the user's own work."""

    def share(divisor: int, least: int, most: int) -> str:
        return f"{min(max(memory // divisor, least), most) // _MB}MB"

    return {
        "shared_buffers": share(8, 128 * _MB, 8 * _GB),
        "effective_cache_size": share(2, 256 * _MB, 1024 * _GB),
        "work_mem": share(32 * max(cores, 4), 16 * _MB, 256 * _MB),
        "maintenance_work_mem": share(16, 64 * _MB, 2 * _GB),
        "max_connections": max(100, 4 * cores),
        "max_worker_processes": max(8, cores + 2),
        "max_parallel_workers": cores,
        "max_parallel_workers_per_gather": min(cores, 8),
        "max_parallel_maintenance_workers": min(cores, 8),
        # A backup locks every table and view of every training set at once.
        "max_locks_per_transaction": 256,
        # Compiling the feature queries takes longer than running them.
        "jit": "off",
        "random_page_cost": "1.1",
        "fsync": "on",
        "wal_level": "replica",
        "wal_buffers": "32MB",
        "max_wal_size": "4GB",
        "checkpoint_timeout": "15min",
        # A killed client's query stops, and frees its locks, without running to its end.
        "client_connection_check_interval": "1s",
        "password_encryption": "scram-sha-256",
        "log_checkpoints": "off",
    }


def machine_settings() -> dict[str, str | int]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError, ValueError):  # A container's limit, where there is one.
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    settings = analytic_settings(memory, core_count())
    if os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").total < _GB:
        # Parallel queries would overflow a container's 64 MB.
        settings["dynamic_shared_memory_type"] = "sysv"
    return settings


def configuration(settings: Mapping[str, str | int]) -> str:
    lines = ["# Written at each start. To change a setting for good, use ALTER SYSTEM."]
    lines += [f"{name} = '{value}'" for name, value in settings.items()]
    return "\n".join(lines) + "\n"
