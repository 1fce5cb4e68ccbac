"""The project's own scripts."""

import json
import re
import shutil

import pytest
from clusters import PROJECT

SCRIPTS = PROJECT / "scripts"


def check_layout(shell, files):
    for name, text in files.items():
        path = shell.work / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return shell.run(SCRIPTS / "check-layout", "src", check=False)


def test_a_folder_may_use_its_row_and_what_that_may_use(shell):
    text = '#include <sys/types.h>\n#include "core/cluster.h"\n#include "model/job.h"\n'
    result = check_layout(shell, {"sim/replay.cpp": text})
    assert (result.returncode, result.stderr) == (0, "")


def test_the_layout_check_names_every_violation(shell):
    files = {
        "core/cluster.cpp": '#include "model/job.h"\n#include "store/store.h"\n',
        "plan/deep/calendar.h": "#  include <core/cluster.h>\n",
        "model/job.h": '#include "../os/file.h"\n',
        "misc/things.h": "",
    }
    result = check_layout(shell, files)
    assert result.returncode == 1
    assert sorted(result.stderr.splitlines()) == [
        "core/cluster.cpp:2: core/ may not use store/, but includes store/store.h",
        "misc/ has no row in scripts/check-layout",
        "model/job.h:1: write ../os/file.h as a path from src/",
        "plan/deep/calendar.h:1: plan/ may not use core/, but includes core/cluster.h",
    ]


@pytest.mark.skipif(not shutil.which("clang-tidy"), reason="needs clang-tidy")
def test_tidy_finds_in_joined_files_what_it_would_find_in_each(shell):
    private = "namespace {\nint helper() { return 1; }\n}  // namespace\n"
    files = {
        "clean.cpp": '#include "shared.h"\n' + private + "int one() { return helper(); }\n",
        "same_name.cpp": private + "int two() { return helper(); }\n",
        "unforeseen_clash.cpp": "static int one() { return 3; }\nint three() { return one(); }\n",
        "main_file_only.cpp": '#include "shared.h"\nnamespace a {}\nnamespace b = a;\n',
        "shared.h": "#pragma once\nint BadName();\n",
    }
    (shell.work / "src").mkdir()
    paths = [shell.write(f"src/{name}", text) for name, text in files.items()][:-1]
    commands = [{"file": str(path), "command": f"c++ -std=c++20 -o x -c {path}"} for path in paths]
    shell.write("compile_commands.json", json.dumps(commands))
    result = shell.run(SCRIPTS / "tidy", "--build", ".", *paths, check=False)
    assert result.returncode == 1 and "4 files in 2 units" in result.stdout
    assert set(re.findall(r"(\w+\.\w+:\d+):\d+: error: .*\[([a-z-]+)", result.stdout)) == {
        ("main_file_only.cpp:3", "misc-unused-alias-decls"),
        ("shared.h:2", "readability-identifier-naming"),
    }


def test_a_build_goes_on_where_scdoc_cannot_be_had(shell):
    """The package tools and CMake are stand-ins, so nothing is installed or built."""
    others = f"tr ' ' '\\n' <{SCRIPTS}/packages.txt | grep -vx scdoc | sed 's/^/installed /'"
    (shell.work / "mock").mkdir()
    for name, script in {"dpkg-query": others, "sudo": "exit 1", "apt-get": "exit 100",
                         "cmake": 'echo "cmake $*"'}.items():
        shell.write(f"mock/{name}", f"#!/bin/sh\n{script}\n")
    result = shell.run(SCRIPTS / "build", "none", env={"PATH": f"{shell.work}/mock:/usr/bin:/bin"})
    assert "apt-get install scdoc" in result.stderr and "without the man pages" in result.stderr
    assert result.stdout.startswith("cmake --build")
