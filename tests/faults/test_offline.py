"""With only loopback. A sweep, a pipeline and `gust ui` are watched in the same way where they are tested."""

import sys
from pathlib import Path

import gust_train as gust

SMALL_DEMO = """
from gust_train.cli.main import main
from gust_train.steps import demo
demo._PRINTED_DESIGNS, demo._BLOCKS, demo._NEW_DESIGNS, demo._TRUE_COPIES = 3, 1, 1, 32
main()
"""
# Servers of its own stand in for the world, on addresses that it gives itself inside its namespace.
CALLER = """
import os, socket, subprocess
for address in ("192.0.2.1", "2001:db8::1"):
    subprocess.run(["ip", "address", "add", address, "dev", "lo", *["nodad"] * (":" in address)], check=True)
if os.fork():
    raise SystemExit(os.wait()[1])
for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET, "192.0.2.1"), (socket.AF_INET6, "2001:db8::1")):
    with socket.create_server((address, 80), family=family):
        socket.create_connection((address, 80)).close()
with socket.socket(type=socket.SOCK_DGRAM) as resolver:
    resolver.bind(("127.0.0.1", 53))
    resolver.sendto(b"name", ("127.0.0.1", 53))

"""


def test_a_childs_connections_and_look_ups_are_noticed(offline):
    offline.run(sys.executable, "-c", CALLER)
    assert offline.attempts() == {"192.0.2.1:80", "2001:db8::1:80", "127.0.0.1:53"}


def test_the_demo_sets_the_prediction_beside_the_truth_and_calls_nothing(offline):
    printed, warned = offline.run(sys.executable, "-c", SMALL_DEMO, "demo", "--steps", 3)
    assert "distance" in printed and "MLflow" not in warned
    assert offline.attempts() == set()
    assert len(list(Path("demo/photos").glob("*.jpg"))) == len(list(Path("demo/blocks").glob("*.stl"))) == 3
    cells, card = gust.read_cells("demo/cells.npz"), gust.load_model("demo/model").card
    assert (cells.design.tolist(), cells.cell_mm) == ([0] * 9 + [1] * 9 + [2] * 9, 3)
    assert card.data.hash == cells.content_hash()
    assert "True cells" in Path("demo/report.html").read_text(encoding="utf-8")
    assert not card.seen_designs() & set(gust.read_designs("demo/truth.npz").design_hashes())
    assert sorted(path.name for path in Path().iterdir()) == [".gust", "demo"]
