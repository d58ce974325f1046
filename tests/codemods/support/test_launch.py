from tests.helpers.projects import FIXTURES, copy_sample, upgrade


def test_a_slurm_task_selects_a_gpu_that_it_can_see(v3, tmp_path):
    project = copy_sample("glimpse", tmp_path)
    upgrade(project)
    assert v3.run(FIXTURES / "forks/slurm_gpu.py", cwd=project).stdout.split()[-1] == "0"
