import sys

import pytest

from skyrelay.cli import main


@pytest.fixture
def skyrelay(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder; gives the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["skyrelay", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
