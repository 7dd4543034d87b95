"""Has a hashgrove server make keys, and saves each as ID.key. Run it again to go on after an interruption.

pip install -r examples/requirements.txt
python examples/fetch_keys.py XMSS-SHA2_10_256 --count 10 --to alice.pem.pub --out keys \\
    --server localhost:50051 --ca state/client/ca.pem --token-file state/client/token
"""

import argparse
import os
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import json_format
from google.rpc import error_details_pb2  # type: ignore[import-untyped]
from grpc_status import rpc_status

# grpcio-tools compiles the schema as it is imported. A larger program would generate the modules once.
sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
messages: Any
services: Any
messages, services = grpc.protos_and_services("hashgrove/v1/service.proto")


def save_once(path: Path, text: str) -> str:
    """Writes the file whole and durably, unless it exists. Returns what it then holds."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".") as staged:
            staged.write(text)
            staged.flush()
            os.fsync(staged.fileno())
            os.link(staged.name, path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
    return path.read_text(encoding="utf-8-sig")


def fetch_keys(options: argparse.Namespace) -> None:
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(options.ca.read_bytes()),
        grpc.access_token_call_credentials(options.token_file.read_text(encoding="utf-8-sig").strip()),
    )
    server = services.KeyServiceStub(grpc.secure_channel(options.server, credentials))

    # Saved before the first call, so that a second run finds the same job and not new keys.
    options.out.mkdir(parents=True, exist_ok=True)
    request_id = save_once(options.out / "request-id", str(uuid.uuid4())).strip()
    spec = messages.KeySpec(params=options.set, recipients=[options.to.read_bytes()])
    job = server.CreateJob(messages.CreateJobRequest(spec=spec, count=options.count, request_id=request_id)).job

    for page in server.FetchKeys(messages.FetchKeysRequest(job_id=job.job_id)):
        job = page.job
        for key in page.keys:
            path = options.out / Path(f"{key.id}.key").name
            line = json_format.MessageToJson(key, preserving_proto_field_name=True, indent=None)
            if json_format.Parse(save_once(path, line + "\n"), type(key)()) != key:
                sys.exit(f"{path} holds a different key than the server has")
            print(path)

    if job.state != messages.JOB_STATE_SUCCEEDED or job.warning:
        sys.exit(f"{messages.JobState.Name(job.state)} with {job.keys_made} keys. {job.error}{job.warning}")
    server.DeleteJob(messages.DeleteJobRequest(job_id=job.job_id))


def reason_of(error: Any) -> str:
    """The stable name of what went wrong, for a program to act on."""
    status = rpc_status.from_call(error)
    info = error_details_pb2.ErrorInfo()
    stated = status is not None and any(detail.Unpack(info) for detail in status.details)
    return str(info.reason if stated else error.code().name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--server", required=True)
    for name in ("--to", "--out", "--ca", "--token-file"):
        parser.add_argument(name, type=Path, required=True)
    try:
        fetch_keys(parser.parse_args())
    except grpc.RpcError as error:
        sys.exit(f"{reason_of(error)}: {error.details()}")
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
