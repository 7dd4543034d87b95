"""Making one batch on many processes that can send each other messages, such as the ranks of an MPI job.

They must all see the batch's folder. Each draws its own seeds, seals them and writes them, so no secret travels.

A rank refuses debuggers while it works, so the ranks of a node cannot read each other's memory. For Open MPI and UCX,
start them with OMPI_MCA_smsc=^cma,xpmem,knem, UCX_RNDV_SCHEME=am and UCX_POSIX_USE_PROC_LINK=n.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Protocol, cast

from ._calls import Call, run
from .keygen import warn_of_problems
from .options import BatchOptions, Events, Hardware, NewKeys, Sealing, StrPath, Unpack, takes
from .records import BatchResult, CpuQuota


class Cluster(Protocol):
    """Your means of communication. Only the thread that calls lead_batch or follow_batch uses it.

    size: how many ranks there are.
    rank_on_node, ranks_on_node: the ranks of a node divide its GPUs.
    own_cpus: this rank's fair share of the CPUs, which is its default number of threads.
    """

    size: int
    rank_on_node: int
    ranks_on_node: int
    own_cpus: int

    def broadcast(self, message: bytes) -> bytes:
        """Every rank gets what rank 0 gives."""

    def send(self, to: int, message: bytes) -> object:
        """To the rank of that number."""

    def try_to_receive(self) -> tuple[int, bytes] | None:
        """A sender with its message. It does not wait."""

    def receive(self) -> bytes:
        """It waits for a message."""

    def abort(self, error: BaseException) -> object:
        """Ends every rank, since the others would wait for this one for ever."""


def cpu_quota() -> CpuQuota | None:
    """The quota that this process's control groups set, for working out own_cpus."""
    return cast(CpuQuota | None, run("cpu_quota", {}))


@takes(BatchOptions, NewKeys, Sealing, Hardware, Events)
def lead_batch(
    cluster: Cluster, folder: StrPath, params: str | None = None, **options: Unpack[BatchOptions]
) -> BatchResult:
    """make_batch on rank 0, which deals out the parts and hears all ranks' events. It takes no passphrase.

    A rank whose machine fails is dropped, and the others redo its work. `should_stop` stops all ranks in good order.
    """
    return warn_of_problems(_work_together("lead_batch", cluster, locals()), options)


def follow_batch(cluster: Cluster, *, should_stop: Callable[[], bool] | None = None) -> None:
    """For every other rank. It returns when lead_batch returns or raises."""
    _work_together("follow_batch", cluster, locals())


def _work_together(operation: str, cluster: Cluster, given: Mapping[str, Any]) -> Any:
    has_aborted = False

    def send(addressed: tuple[int, bytes]) -> None:
        cluster.send(*addressed)

    def abort(error: BaseException) -> None:
        nonlocal has_aborted
        if not has_aborted:
            has_aborted = True
            cluster.abort(error)

    try:
        call = Call(
            operation,
            {**given, "cluster": [cluster.size, cluster.rank_on_node, cluster.ranks_on_node, cluster.own_cpus]},
            broadcast=cluster.broadcast,
            send=send,
            try_to_receive=lambda _: cluster.try_to_receive(),
            receive=lambda _: cluster.receive(),
            abort=abort,
        )
        call.wait()
    except BaseException as error:
        abort(error)  # The library tells the other ranks only of its own errors.
        raise
    return call.task.result()
