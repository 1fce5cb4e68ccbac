"""The project's own scripts."""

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
