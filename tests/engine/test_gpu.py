"""With a stand-in for nvidia-smi: what is scheduled and recorded, not what a GPU computes."""

import os

from support.cells import outcomes, probe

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
    env = {"PATH": f"{lab.root / 'bin'}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "1"}
    for cell in lab.run("matrix.toml", "--jobs=3", env=env):
        assert outcomes(cell) == {"test_alone": "pass", "test_newer": "skipped"}
        assert probe(cell, "test_alone")["recorded"] == {"gpu": "Model B"}
        assert cell["level"] == "run"
    (host,) = lab.results()["hosts"].values()
    assert (host["driver"], host["gpus"]) == ("580.1", [{"name": "Model B", "capability": "9.0"}])

    (cell,) = lab.run("matrix.toml", "--only=pkg==1", env={**env, "CUDA_VISIBLE_DEVICES": ""})
    assert (cell["verdict"], cell.get("reused")) == ("untested", None)
