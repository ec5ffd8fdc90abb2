from support import ROOT, python

EXAMPLES = ROOT / "python/examples"


def test_the_harness_scores_only_its_own_run_each_time():
    for _ in range(2):
        [line] = python(EXAMPLES / "harness.py").stdout.splitlines()
        assert line.endswith("{'right_tools': True, 'within_budget': True, 'no_errors': True}")
