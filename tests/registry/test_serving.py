from pathlib import Path

import numpy as np
import pytest
import requests
from mlflow.models import Model as Package

import gust_train as gust
from gust_train.platform import serving, store
from gust_train.platform.names import model_name

from ..servers.processes import LOOPBACK, answers, clean_environment, free_ports, running


def test_mlflows_own_server_answers_as_quantify_does(local_store, registered, fitted, prints, tmp_path):
    uri = f"models:/{model_name(registered(printer='Förm 3/L').process)}@challenger"
    designs, (port,) = prints(range(2)).designs_only(), free_ports(1)
    url = f"http://{LOOPBACK}:{port}"
    command = ["mlflow", "models", "serve", "-m", uri, "--env-manager", "local", "--port", str(port)]
    environment = clean_environment() | {"MLFLOW_TRACKING_URI": store.local_uri()}

    def ask(inputs, **params):
        return requests.post(f"{url}/invocations", json={"inputs": inputs.tolist(), "params": params}, timeout=300)

    with running(command, tmp_path / "log", lambda: answers(f"{url}/ping"), env=environment):
        answer = ask(designs.nominal, n=32, cells=3, youngs=2800, seed=4)
        mistakes = [ask(designs.nominal / 2), ask(designs.nominal, cell_mm=5), ask(designs.nominal, n=0)]
    expected = gust.quantify(fitted(), designs, 32, youngs=2800, seed=4)
    for served, result in zip(answer.json()["predictions"], expected, strict=True):
        assert served["samples"]["C33"] == pytest.approx(result.samples["C33"])
        assert list(served["quantiles"]["C11"].values()) == pytest.approx(result.quantiles("C11"))
        assert np.array_equal(served["cells"], result.cells[:3])
    assert [each.status_code for each in mistakes] == [400] * 3
    assert "only 0 (void) and 1 (solid)" in mistakes[0].text


def test_the_signature_describes_the_answers_and_nothing_is_pickled(fitted, prints):
    fitted().save("model")
    serving.save_pyfunc(Path("model"), Path("pyfunc"))
    (answer,) = serving.Served(fitted()).predict(prints(range(1)).nominal, {"n": 4})
    assert Package.load("pyfunc").signature.outputs.input_names() == list(answer)
    assert list(Path("pyfunc").rglob("*.pkl")) == []
