"""Having a hashgrove server make keys."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, cast

from ._calls import run
from .keygen import warn_of_problems
from .options import BatchOptions, Events, NewKeys, Sealing, StrPath, Unpack, takes
from .records import BatchPlan, JobInfo, SubmitResult


@dataclass(frozen=True)
class Client:
    """Where a server is, and the files with which the two sides know each other. Each call connects anew.

    An error that the server gives has its reason as its code.

    address: HOST:PORT, or several of one service with commas between them.
    ca: by default the system's authorities.
    token_file, or certificate and private_key: who you are.
    insecure: no TLS; only for a loopback address.
    retry_for: the seconds for which a server that has answered may then be away, while keys are being fetched.
    """

    address: str
    _: KW_ONLY
    ca: StrPath | None = None
    token_file: StrPath | None = None
    certificate: StrPath | None = None
    private_key: StrPath | None = None
    insecure: bool = False
    retry_for: int | None = None

    @takes(BatchOptions, NewKeys, Sealing, Events)
    def submit(
        self,
        folder: StrPath,
        params: str | None = None,
        *,
        keep_job: bool = False,
        makers: Iterable[StrPath] | None = None,
        **options: Unpack[BatchOptions],
    ) -> SubmitResult:
        """As make_batch, but the server makes the keys. It takes no passphrase, shard, quorum or maker.

        It goes on across broken connections. After Ctrl-C or a crash, the same call finds the same job again.

        keep_job: leave the job on the server when all its keys are here.
        makers: as in check(). One of them must have signed each job's statement.
        """
        result: SubmitResult = self._run("submit", locals(), retry_for=self.retry_for)
        warn_of_problems(result.keys, options)
        return result

    @takes(BatchOptions, NewKeys, Sealing, Events)
    def plan_submission(self, folder: StrPath, params: str | None = None, **options: Unpack[BatchOptions]) -> BatchPlan:
        """What submit would have left to do. It makes no job, but the server refuses what it would refuse."""
        return cast(BatchPlan, self._run("plan_submission", locals(), retry_for=self.retry_for))

    def fetch_job(
        self,
        folder: StrPath,
        job_id: str,
        *,
        pack: bool = False,
        makers: Iterable[StrPath] | None = None,
        **options: Unpack[Events],
    ) -> SubmitResult:
        """Collects the keys of a job that any program created, and waits for those to come. The job stays on the server."""
        result: SubmitResult = self._run("fetch_job", locals(), retry_for=self.retry_for)
        warn_of_problems(result.keys, options)
        return result

    def list_jobs(self) -> list[JobInfo]:
        """The jobs of your tenant, newest first. An operator gets those of all."""
        return cast(list[JobInfo], self._run("list_jobs", locals()))

    def get_job(self, job_id: str) -> JobInfo:
        """How far a job has come."""
        return cast(JobInfo, self._run("get_job", locals()))

    def cancel_job(self, job_id: str) -> JobInfo:
        """The keys that are made already can still be fetched."""
        return cast(JobInfo, self._run("cancel_job", locals()))

    def delete_job(self, job_id: str) -> None:
        """It erases the job's keys from the server."""
        self._run("delete_job", locals())

    def is_serving(self, *, liveness: bool = False) -> bool:
        """Whether the server can make keys now; or, for `liveness`, only whether it is running.

        A server that cannot be reached is a MachineError.
        """
        return cast(bool, self._run("is_serving", locals()))

    def _run(self, operation: str, given: Mapping[str, Any], **more: object) -> Any:
        for name in ("backend", "threads"):
            if given.get("options", {}).get(name) is not None:
                raise TypeError(f"{operation}() takes no {name}, since the server does the hashing")
        server = {name: value for name, value in vars(self).items() if name != "retry_for"}
        return run(operation, {**{name: value for name, value in given.items() if name != "self"}, **server, **more})
