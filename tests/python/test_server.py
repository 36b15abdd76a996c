"""Tests `ftrl serve` as a process, using real clients for its protocols."""

import asyncio
import re
import signal
import sys
import time
import urllib.request
from pathlib import Path

import kserve
import numpy as np
import pytest
import tritonclient.http as triton
from conftest import NATIVE, ROOT, command, run, serving
from kserve.inference_client import InferenceRESTClient, RESTConfig
from prometheus_client.parser import text_string_to_metric_families
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

PACKAGED = Path(sys.executable).with_name("ftrl")


def metrics_of(address):
    with urllib.request.urlopen(f"{address}/metrics") as reply:
        families = text_string_to_metric_families(reply.read().decode())
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


@pytest.fixture
def tensors(clicks):
    """Returns the columns for 50 candidates of one user, and their scores from `predict`."""
    roles = "--ignore id --bucket price --multi tags --cross site:user --factors 8 --factor-bits 10"
    command(f"train clicks.csv {roles} -o clicks.ftrl")
    rows = clicks[:50].assign(user="u7")
    rows.to_csv("rows.csv", index=False)
    command("predict clicks.ftrl rows.csv -o p")
    columns = {name: rows[name].to_numpy(object) for name in ("site", "device", "tags")}
    columns |= {"user": np.array(["u7"], object), "price": rows.price.to_numpy()}
    return columns, np.loadtxt("p", dtype=np.float32)


@pytest.mark.parametrize("binary", [True, False])
def test_tritonclient(tensors, binary):
    columns, expected = tensors
    inputs = [
        triton.InferInput(name, list(cells.shape), np_to_triton_dtype(cells.dtype))
        for name, cells in columns.items()
    ]
    for tensor, cells in zip(inputs, columns.values(), strict=True):
        tensor.set_data_from_numpy(cells, binary_data=binary)
    with serving("clicks.ftrl") as (address, _):
        client = triton.InferenceServerClient(address.removeprefix("http://"))
        assert client.is_server_live() and client.is_server_ready()
        assert client.is_model_ready("clicks") and not client.is_model_ready("other")
        assert client.get_server_metadata()["name"] == "ftrl"
        assert {one["name"] for one in client.get_model_metadata("clicks")["inputs"]} == {*columns}
        for outputs in (None, [triton.InferRequestedOutput("probability", binary_data=binary)]):
            result = client.infer("clicks", inputs, outputs=outputs, request_id="r1")
            np.testing.assert_array_equal(result.as_numpy("probability"), expected)
            assert result.get_response()["id"] == "r1"
        with pytest.raises(InferenceServerException, match="repeated"):
            client.infer("clicks", inputs * 2)


@pytest.mark.parametrize("binary", [True, False])
def test_kserve(tensors, binary):
    columns, expected = tensors
    inputs = [
        kserve.InferInput(name, list(cells.shape), np_to_triton_dtype(cells.dtype))
        for name, cells in columns.items()
    ]
    for tensor, cells in zip(inputs, columns.values(), strict=True):
        tensor.set_data_from_numpy(cells, binary_data=binary)

    async def ask(address):
        client = InferenceRESTClient(RESTConfig(protocol="v2"))
        assert await client.is_server_live(address) and await client.is_server_ready(address)
        assert await client.is_model_ready(address, "clicks")
        return await client.infer(address, kserve.InferRequest("clicks", inputs, "r1"), "clicks")

    with serving("clicks.ftrl") as (address, _):
        result = asyncio.run(ask(address))
    np.testing.assert_array_equal(result.outputs[0].as_numpy(), expected)
    assert result.id == "r1"


@pytest.mark.parametrize("program", [NATIVE, PACKAGED], ids=["native", "wheel"])
def test_metrics_parse_and_sighup_reloads(tensors, program):
    name, fingerprint = 'a "b\\', command("inspect clicks.ftrl")["fingerprint"]
    with serving(f"{name}=clicks.ftrl", program=program) as (address, child):
        urllib.request.urlopen(f"{address}/predict", b'{"rows":[{},{}]}').close()
        with pytest.raises(urllib.error.HTTPError):
            urllib.request.urlopen(f"{address}/predict", b"{")
        child.send_signal(signal.SIGHUP)
        deadline = time.monotonic() + 30
        while not (found := metrics_of(address))["ftrl_reloads_total", name]:
            assert time.monotonic() < deadline
    assert found["ftrl_requests_total", name] == 2
    assert found["ftrl_rows_total", name] == found["ftrl_prediction_bucket", name, "+Inf"] == 2
    assert found["ftrl_errors_total", "400"] == found["ftrl_model_info", name, fingerprint] == 1
    assert 0 < found["ftrl_model_age_seconds", name] < 600


def test_the_manuals_unit_starts_a_server_that_wants_its_token(tensors, folder):
    page = (ROOT / "docs/serving.md").read_text()
    line = re.search(r"(?m)^ExecStart=\S+ serve (.*)", page)[1]
    Path("token").write_text("\ufeffsecret\r\n")
    arguments = line.replace("%d", str(folder)).replace("/srv/ftrl/serving.export", "clicks.ftrl")
    with serving(*arguments.split()) as (address, _):
        ask = f"curl -s -o /dev/null -w %{{http_code}} {address}/metrics"
        assert run(ask).stdout == "401"
        assert run(f"{ask} -H 'Authorization: Bearer secret'").stdout == "200"
