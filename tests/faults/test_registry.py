"""The registry under commands that overlap, or are killed halfway."""

import signal

import gust_train as gust
from gust_train.steps import promotion

from .commands import IMPATIENT


def champion():
    return next((version.number for version in gust.registered_models() if version.is_champion), None)


def test_processes_that_register_and_promote_at_once_leave_one_history(local_store, forked, fitted):
    for number in range(2):
        fitted(training={"seed": number}).save(f"model-{number}")
    for command in [forked(f"promote model-{number} --force") for number in (0, 1, 0)]:
        command.ended()
    versions = gust.registered_models()
    assert [(version.number, version.gate) for version in versions] == [(1, "passed"), (2, "passed")]
    assert [version.aliases for version in versions].count(("champion",)) == 1
    # The same folder's second promotion finds it the champion, or else brings it back.
    reigns = []
    while champion():
        reigns.append(gust.rollback("P/R/default", force=True).undone.number)
    assert reigns in ([1, 2], [2, 1], [1, 2, 1], [2, 1, 2])


def test_a_rollback_that_was_killed_never_brings_back_what_it_undid(local_store, forked, registered):
    for seed in range(3):
        gust.promote(str(registered(training={"seed": seed})), force=True)
    kill = (
        "from mlflow import MlflowClient\n"
        "def watch(method):\n"
        "    def watched(self, name, key, value):\n"
        "        method(self, name, key, value)\n"
        "        key.startswith('champion') and die()\n"
        "    setattr(MlflowClient, method.__name__, watched)\n"
        "watch(MlflowClient.set_registered_model_alias), watch(MlflowClient.set_registered_model_tag)"
    )
    forked("rollback P/R/default", prelude=kill).ended(-signal.SIGKILL)
    before = champion()
    assert f"@{before - 1} is the champion again" in forked("rollback P/R/default", prelude=IMPATIENT).ended()


def test_a_refusal_does_not_erase_a_promotion_made_meanwhile(local_store, registered, monkeypatch):
    gust.promote(str(registered()))
    bad, judge, rivals = registered("thick"), promotion.judge, [{"force": True}]

    def interrupted(*arguments):
        if rivals:
            gust.promote(str(bad), **rivals.pop())
        return judge(*arguments)

    monkeypatch.setattr(promotion, "judge", interrupted)
    gust.promote(str(bad))
    assert (champion(), gust.registered_models()[-1].gate) == (2, "forced")
