"""A real server, which the wheel's own command runs."""

import re
import subprocess
from pathlib import Path

import grpc
import hashgrove
import pytest
from conftest import COMMAND, SMALL, TALL, command, script
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.rpc import error_details_pb2
from grpc_status import rpc_status
from grpc_tools import protoc

CREDENTIALS = {"ca": "state/client/ca.pem", "token_file": "state/client/token"}
ORDER = {"recipients": ["me.pub"]}


class Server:
    address = "127.0.0.1:0"

    def start(self):
        words = [COMMAND, "serve", "--init", "--data", "state", "--listen", self.address, "--threads", "1"]
        self.process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.address = re.search(r"127\.0\.0\.1:\d+", self.process.stdout.readline())[0]

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def server(home, monkeypatch):
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    server = Server()
    server.start()
    yield server
    server.kill()


@pytest.fixture
def client(server):
    return hashgrove.Client(server.address, **CREDENTIALS)


def test_submit_stores_keys_that_the_command_checks(client):
    assert client.is_serving()
    assert client.plan_submission("keys", SMALL, count=3, **ORDER).keys_to_make == 3
    assert client.submit("keys", SMALL, count=3, **ORDER).keys.made == 3
    assert "3 rebuilt" in command("check", "keys", "--identity", "me").stdout
    assert client.list_jobs() == []


def test_a_job_can_be_kept_fetched_and_deleted(client):
    assert client.submit("keys", SMALL, ids=["a", "b"], keep_job=True, **ORDER)
    [job] = client.list_jobs()
    assert client.get_job(job.job_id).state == "succeeded"
    assert client.fetch_job("again", job.job_id, pack=True)
    assert list(hashgrove.list_keys("again")) == list(hashgrove.list_keys("keys"))
    client.delete_job(job.job_id)
    with pytest.raises(hashgrove.InputError) as raised:
        client.get_job(job.job_id)
    assert raised.value.code == "JOB_DELETED"


def test_an_interrupted_submit_finds_the_same_job_again(client):
    def interrupt():
        if client.list_jobs():
            raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            client.submit("keys", TALL, count=1, should_stop=interrupt, **ORDER)
    [job] = client.list_jobs()
    assert client.cancel_job(job.job_id).state == "cancelled"


def test_submit_goes_on_after_the_server_is_killed(server, client):
    restarts = []

    def restart(_):
        if not restarts:
            server.kill()
            server.start()
            restarts.append(client.list_jobs()[0].keys_made)

    with pytest.warns(hashgrove.HashgroveWarning, match="Trying again"):
        assert client.submit("keys", "10/8", count=20, on_key=restart, **ORDER).keys.made == 20
    assert restarts[0] < 20 and hashgrove.check("keys")


def test_errors_have_the_servers_reasons(server):
    Path("wrong").write_text("hgt_" + "a" * 43)
    with pytest.raises(hashgrove.InputError, match="check token_file=") as raised:
        hashgrove.Client(server.address, **CREDENTIALS | {"token_file": "wrong"}).list_jobs()
    assert raised.value.code == "UNAUTHENTICATED"
    with pytest.raises(TypeError, match="address must be a str"):
        hashgrove.Client(50051).list_jobs()


def test_a_child_that_is_forked_after_a_call_refuses_and_does_not_hang(client):
    assert "forked after a Client was used" in script(f"""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        client = hashgrove.{client!r}
        client.list_jobs()
        if os.fork() == 0:
            try:
                client.list_jobs()
            except hashgrove.InputError as error:
                print(error, hashgrove.set_names()[0], flush=True)
            os._exit(0)
        os.wait()
    """)


def test_grpcio_calls_the_same_server_from_the_same_process_and_reads_the_same_reason(client):
    protos = Path(hashgrove.__file__).with_name("share") / "proto"
    known = Path(protoc.__file__).with_name("_proto")
    files = map(str, protos.glob("hashgrove/v1/*.proto"))
    assert protoc.main(["protoc", f"-I{protos}", f"-I{known}", "--include_imports", "-oschema", *files]) == 0
    schema = descriptor_pb2.FileDescriptorSet.FromString(Path("schema").read_bytes())
    messages = message_factory.GetMessages(schema.file, descriptor_pool.DescriptorPool())
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(Path(CREDENTIALS["ca"]).read_bytes()),
        grpc.access_token_call_credentials(Path(CREDENTIALS["token_file"]).read_text().strip()),
    )
    assert client.submit("keys", SMALL, count=1, keep_job=True, **ORDER)
    request = messages["hashgrove.v1.DeleteJobRequest"](job_id=client.list_jobs()[0].job_id).SerializeToString()
    with grpc.secure_channel(client.address, credentials) as channel:
        channel.unary_unary("/hashgrove.v1.KeyService/DeleteJob")(request)
        with pytest.raises(grpc.RpcError) as raised:
            channel.unary_unary("/hashgrove.v1.KeyService/GetJob")(request)
    reason = error_details_pb2.ErrorInfo()
    assert rpc_status.from_call(raised.value).details[0].Unpack(reason) and reason.reason == "JOB_DELETED"
    assert client.list_jobs() == []
