import pytest

from emotion_perception.cli.main import main


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "file"))

    assert main(["prepare"]) == 1
    assert "the kernels cannot be cached" in capsys.readouterr().err


@pytest.mark.parametrize("option", ["--body-model", "--face-model"])
def test_a_model_that_the_robot_could_not_load_is_an_error(option, capsys):
    assert main(["prepare", option, "absent.npz"]) == 1
    assert "absent.npz" in capsys.readouterr().err
