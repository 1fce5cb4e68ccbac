"""docs/compatibility.md says of each option of Slurm's and PBS's commands what becomes of it."""

import re
import shutil

import pytest
from clusters import BUILD, PROJECT

MANUAL = PROJECT / "docs" / "compatibility.md"
SLURM = ["sacct", "sacctmgr", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun",
         "sshare", "sstat"]


def listed(kind=r"[\w ]+"):
    """{command: options} of one kind, or of all."""
    sections = MANUAL.read_text().split("\n### ")[1:]
    return {text.split()[0]: " ".join(re.findall(rf"^- {kind}: `(.*)`$", text, re.M)).split()
            for text in sections}


def test_the_lists_are_what_the_commands_say(shell):
    shell.run(PROJECT / "scripts" / "list-options", "--check", env={"ROTA_BUILD": str(BUILD)})


def test_an_option_listed_as_refused_is_refused_by_name(shell):
    refused = [(command, option) for command, all in listed("Refused").items() for option in all]
    assert refused
    for command, option in refused:
        result = shell.run(command, option, "2", check=False)
        if "is not an option" in result.stderr:  # It takes no value, and the command no operand.
            result = shell.run(command, option, check=False)
        assert result.returncode != 0, (command, option)
        assert "Rota does not support this option; " in result.stderr, (command, option)
        assert len(option) == 2 or option in result.stderr, (command, option)


def test_every_other_listed_option_is_known(shell):
    for command, options in listed("(?:Supported|No effect)").items():
        for option in options:
            # The parser stops at the first option that it does not know.
            result = shell.run(command, option, "--no-such", "--no-such", check=False)
            assert f"option '{option}'" not in result.stderr, (command, option)


@pytest.mark.parametrize("command", SLURM)
def test_every_option_of_real_slurm_is_listed(shell, command):
    real = shutil.which(command, path="/usr/bin")
    if not real:
        pytest.skip("needs Slurm's commands")
    # Without a configuration they would ask DNS for one. sacct changes the mode of the log.
    log = shell.write("completions", "")
    conf = shell.write("slurm.conf", "ClusterName=peer\nSlurmctldHost=localhost\n"
                                     f"JobCompType=jobcomp/filetxt\nJobCompLoc={log}\n")
    words = ["--completion"] if command == "sacct" else []  # Else it wants a database first.
    text = shell.run(real, *words, "--help", env={"SLURM_CONF": str(conf)}).stdout
    offered = re.findall(r"^\s+(?:(-\w)(?:,| or)? ?)?(--[a-z][\w-]+)?", text, re.M)
    offered = {word for words in offered for word in words if word} - {"--usage"}
    assert len(offered) > 5
    assert offered - set(listed()[command]) - {"-h"} == set()
