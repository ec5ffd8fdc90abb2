from support import ROOT, names_in, python

EXAMPLES = ROOT / "python/examples"


def test_the_harness_scores_only_its_own_run_each_time():
    for _ in range(2):
        [line] = python(EXAMPLES / "harness.py").stdout.splitlines()
        assert line.endswith("{'right_tools': True, 'within_budget': True, 'no_errors': True}")


def test_the_sdk_example_prints_its_span():
    assert python(EXAMPLES / "sdk.py").stdout == "hello {'answer': 42}\n"


def test_the_relay_example_records_its_scope():
    python(EXAMPLES / "relay.py")
    assert names_in() == ["invoke_agent planner"]
