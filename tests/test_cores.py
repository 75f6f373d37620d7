import pytest

from gust_train import cores


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/", {"cpu.max": "400000 100000"}, 4),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "25000 100000"}, 1),
        ("0::/pod/step", {"pod/step/cpu.max": "max 100000", "pod/cpu.max": "250000 100000"}, 3),
        ("0::/pod/step", {"pod/step/cpu.max": "200000 100000", "pod/cpu.max": "800000 100000"}, 2),
        ("0::/own", {"other/cpu.max": "100000 100000"}, None),
        (
            "5:cpuset:/a\n4:cpu,cpuacct:/docker/1f\n0::/",
            {"cpu,cpuacct/cpu.cfs_quota_us": "100000", "cpu,cpuacct/cpu.cfs_period_us": "50000"},
            2,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        (None, {}, None),
    ],
)
def test_the_limit_is_the_tightest_quota_of_either_version(tmp_path, groups, files, limit):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert cores.cpu_limit(tmp_path) == limit


@pytest.mark.parametrize(("limit", "available"), [(4, 4), (None, 96), (200, 96)])
def test_a_pod_gets_its_limit_and_not_its_node(monkeypatch, limit, available):
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda _: set(range(96)), raising=False)
    monkeypatch.setattr(cores, "cpu_limit", lambda: limit)
    assert cores.available_cores() == available
