"""With a stand-in for nvidia-smi: what is scheduled and recorded, not what a GPU computes."""

import os

import pytest
from support.cells import outcomes, probe
from support.verdicts import call

SMI = """#!/bin/sh
echo '0, GPU-aaa, Model A, 8.0, 580.1'
echo '1, GPU-bbb, Model B, 9.0, 580.1'
"""
PROBES = '''
    import os, pytest

    @pytest.mark.level("run")
    def test_alone(cell):
        cell.record("gpu", cell.gpu.name)
        cell.run("""
            import os, time
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-bbb"
            os.mkdir(os.environ["BUSY"])
            time.sleep(0.5)
            os.rmdir(os.environ["BUSY"])
        """)

    @pytest.mark.needs(capability=">=10")
    def test_newer(cell):
        raise AssertionError
'''


def with_gpus(lab, visible):
    return {"PATH": f"{lab.root / 'bin'}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": visible}


def test_run_probes_take_turns_on_the_visible_gpu(lab):
    lab.write("bin/nvidia-smi", SMI).chmod(0o755)
    lab.write("test_gpu.py", PROBES)
    for version in "123":
        lab.wheel("pkg", version)
    lab.matrix(f"""
        probes = "test_gpu.py"
        env = {{BUSY = "{lab.root / "busy"}"}}
        axes = {{pkg = ["1", "2", "3"]}}
    """)
    env = with_gpus(lab, "1") | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    for cell in lab.run("matrix.toml", "--jobs=3", env=env):
        assert outcomes(cell) == {"test_alone": "pass", "test_newer": "skipped"}
        assert probe(cell, "test_alone")["recorded"] == {"gpu": "Model B"}
        assert cell["level"] == "run"
    (host,) = lab.results()["hosts"].values()
    assert (host["driver"], host["gpus"]) == ("580.1", [{"name": "Model B", "capability": "9.0"}])

    no_gpu = {**env, "CUDA_VISIBLE_DEVICES": ""}  # in "out", the GPU's evidence would be kept
    (cell,) = lab.run("matrix.toml", "--only=pkg==1", env=no_gpu, out="other")
    assert (cell["verdict"], cell.get("reused")) == ("untested", None)


@pytest.mark.parametrize(
    ("smi", "visible", "verdict", "words"),
    [
        (SMI, "GPU-bbb", "pass", ""),
        (SMI, "1", "undecided", "CUDA_DEVICE_ORDER"),
        (SMI.replace("Model A, 8.0", "Model B, 9.0"), "1", "pass", ""),
        (
            "#!/bin/sh\necho 'Driver/library version mismatch'; exit 18",
            "0",
            "undecided",
            "status 18",
        ),
        ("#!/bin/sh\necho 'No devices were found'; exit 6", "0", "untested", "needs a GPU"),
    ],
    ids=["by UUID", "by number, unlike GPUs", "by number, like GPUs", "broken driver", "no GPU"],
)
def test_a_gpu_that_cannot_be_told_is_not_known(lab, smi, visible, verdict, words):
    lab.write("bin/nvidia-smi", smi).chmod(0o755)
    lab.write("test_gpu.py", PROBES)
    lab.wheel("pkg")
    lab.matrix(f'probes = "test_gpu.py"\nrequires = "pkg"\nenv = {{BUSY = "{lab.root / "busy"}"}}')
    (cell,) = lab.run(env=with_gpus(lab, visible), status=3 if verdict == "undecided" else 0)
    assert cell["verdict"] == verdict
    assert words in cell.get("reason", "")


TARGETS = """
    import pytest

    def compiled(arch):
        return pytest.param(arch, marks=pytest.mark.level("compile", target=arch))

    @pytest.mark.level("compile")
    @pytest.mark.interpreter("shared")
    @pytest.mark.parametrize("arch", ["any", compiled("sm_100a"), compiled("sm120")])
    def test_compiles(cell, arch):
        cell.run(f"import pkg; assert {arch!r} != pkg.BROKEN")

    @pytest.mark.level("run")
    def test_runs(cell):
        cell.run("pass")

    @pytest.mark.level("run", target="sm120")
    def test_runs_on_sm120(cell):
        raise AssertionError
"""


def test_a_probe_has_the_target_that_it_names_or_ran_on(lab, capsys):
    lab.write("bin/nvidia-smi", SMI).chmod(0o755)
    lab.write("test_gpu.py", TARGETS)
    lab.wheel("pkg", "1", {"pkg.py": "BROKEN = None"})
    lab.wheel("pkg", "2", {"pkg.py": "BROKEN = 'sm_100a'"})
    lab.matrix("""
        probes = "test_gpu.py"
        supported = ["pkg==1"]
        require-targets = ["SM_90a:run"]
        axes = {pkg = ["1", "2"]}
    """)
    cell, broken = lab.run(env=with_gpus(lab, "GPU-bbb"))
    assert list(outcomes(broken).values())[:3] == ["pass", "fail", "pass"]
    assert [(found.get("target"), found["outcome"]) for found in cell["probes"]] == [
        (None, "pass"),
        ("sm100", "pass"),
        ("sm120", "pass"),
        ("sm90", "pass"),
        ("sm120", "skipped"),
    ]
    assert lab.results()["matrix"]["require_targets"] == ["sm90:run"]
    for target, status in {"sm120:compile": 0, "sm120:run": 3, "sm80:run": 3}.items():
        assert call(capsys, "gate", lab.root / "out", "--require-target", target)[0] == status
