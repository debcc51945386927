import pytest

from compat_matrix.analysis.fixes import Fixes
from compat_matrix.analysis.lookup import Asked, Lookup
from compat_matrix.model.conditions import Condition
from compat_matrix.model.known import KnownIssue
from compat_matrix.results.document import load
from support.documents import document, known, pairs, stack
from support.paths import ROOT


def asked(text, python=None, **env):
    return Asked(dict(word.partition("=")[::2] for word in text.split()), python, env)


@pytest.mark.parametrize(
    ("question", "verdict", "installable", "broken"),
    [
        (asked("tensorflow=2.17.1 keras=3.5.0"), "works", True, []),
        (asked("Tensorflow_CPU=2.17.* keras=3.5 six=9"), "works", True, []),
        (asked("tensorflow=2.16.2 keras=3.5.0"), "works", True, []),
        (asked("tensorflow=2.16.2 keras=3.0.5"), "broken", True, ["copy"]),
        (asked("tensorflow=2.16.* keras"), "broken", True, ["copy"]),
        (asked("tensorflow=2.15.1 keras"), "broken", True, ["copy"]),
        (asked("tensorflow=2.16.2 keras=3.5.0 tf-keras", LEGACY="1"), "broken", True, ["copy"]),
        (asked("tensorflow=2.15.1 keras=3.0.5 gymnasium=1.0.0"), "uninstallable", False, []),
        (asked("tensorflow=2.17.0 keras=3.5.0"), "untested", None, []),
        (asked("tensorflow=2.17.1 keras=3.5.0 numpy=2.0.0"), "untested", None, []),
        (asked("tensorflow=2.17.1 keras=3.5.0", "3.12.1"), "untested", None, []),
        (asked("tensorflow=2.17.1 keras=3.5.0", LEGACY="1"), "untested", None, []),
        (asked("tensorflow=2.17.1 keras=3.5.0 gymnasium=1.0.0"), "untested", None, []),
        (asked("six=1.0"), "untested", None, []),
    ],
)
def test_only_versions_that_ran_together_get_a_verdict(question, verdict, installable, broken):
    answer = Lookup(pairs()).answer(question)
    assert (answer.verdict, answer.installable) == (verdict, installable)
    assert [operation.repro for operation in answer.broken] == broken


def test_old_code_is_told_apart_and_our_own_faults_are_left_out():
    answer = Lookup(pairs()).answer(asked("tensorflow=2.16.2 keras=3.5.0"))
    assert [one.repro for one in answer.operations] == ["old_call", "copy", "save"]
    assert answer.issues == ["renamed"]
    assert answer.headline == (
        "Works: 2 operations passed. Your code would need a known change for another 1 operation."
    )


def test_untested_versions_get_the_nearest_that_were_measured():
    nearest = Lookup(pairs()).answer(asked("tensorflow=2.15.0 keras=3.0.5")).nearest
    assert [(list(map(str, one.changes)), one.answer.verdict) for one in nearest[:2]] == [
        (["tensorflow 2.15.1 (you have 2.15.0)"], "uninstallable"),
        (["tensorflow 2.16.2 (you have 2.15.0)"], "broken"),
    ]
    assert nearest[0].answer.reason == "tensorflow-cpu 2.15.1 needs keras<2.16."


def test_the_nearest_bring_in_no_package_that_a_nearer_stack_does_without():
    results = document(
        *(stack({"lib": lib}, {"r": "pass"}) for lib in ("1.1", "2.0")),
        *(stack({"lib": "1.1", "app": app}, {"main": "pass"}, matrix="both") for app in "123"),
    )
    nearest = Lookup(results).answer(asked("lib=1.0")).nearest
    assert [list(map(str, one.changes)) for one in nearest] == [
        ["lib 1.1 (you have 1.0)"],
        ["lib 2.0 (you have 1.0)"],
    ]


def test_the_nearest_do_not_name_a_package_that_only_some_of_their_operations_need():
    published = Lookup(load(ROOT / "docs/results.json"))
    nearest = published.answer(asked("tensorflow=2.17.0 keras=3.5.0")).nearest
    assert list(map(str, nearest[0].changes)) == ["tensorflow 2.17.1 (you have 2.17.0)"]


def test_a_failure_on_some_of_the_versions_does_not_hide_that_they_never_ran_together():
    results = document(
        stack({"lib": "1"}, {"small": "E: x"}),
        stack({"lib": "1", "app": "1"}, {"main": "E: y"}, matrix="both"),
    )
    answer = Lookup(results).answer(asked("lib=1 app=2"))
    assert (answer.verdict, "not all measured together" in answer.headline) == ("broken", True)
    assert [one.repro for one in answer.nearest[0].answer.broken] == ["main", "small"]


def test_a_failure_for_want_of_a_package_or_on_a_checkout_is_not_the_users():
    results = document(
        stack({"lib": "1"}, {"r": known("wants", "ImportError: helper")}),
        stack({"lib": "2"}, {"r": "pass"}, sources={"lib": "a checkout"}),
        known=(KnownIssue("wants", "helper", when=(Condition(without=("helper",)),)),),
    )
    verdicts = [Lookup(results).answer(asked(text)).verdict for text in ("lib=1", "lib=1 helper=1", "lib=2")]
    assert verdicts == ["broken", "untested", "untested"]


def test_fixes_come_best_first_with_what_to_type_and_what_they_break():
    results = pairs()
    fixes = Fixes(results)
    edit, back, legacy = fixes.of(results.known[1], asked("tensorflow=2.16.2"))
    assert (edit.code, edit.command, edit.breaks) == ("rate = optimizer.learning_rate", None, ())
    assert (back.command, back.breaks) == (
        "pip install tensorflow==2.15.1 keras==2.15.0 numpy==1.26.4",
        ("copy",),
    )
    assert (legacy.env, legacy.python, legacy.breaks) == ({"LEGACY": "1"}, "3.10", ("copy",))
    assert "tf-keras==2.16.0" in legacy.command
    assert legacy.install.script.endswith("six==1.0 tf-keras==2.16.0\nexport LEGACY=1")
    assert fixes.of(results.known[2]) == []


@pytest.mark.parametrize(
    "fields",
    [
        {"lock": {"--index-url": "1"}},
        {"lock": {"a": "1 @ x"}},
        {"env": {"A;b": "1"}},
        {"sources": {"lib": "a wheel"}},
    ],
)
def test_nothing_but_releases_gets_into_an_install_line(fields):
    fixes = Fixes(stack({"lib": "1"}, {"r": "pass"}, **fields))
    assert [fixes.install(one) for one in fixes.evidence.stacks.values()] == [None]
