"""Running one script to its end, and reading what became of it."""


def run_script(user, script, *options):
    """The ended job's record, and its output."""
    job = user.submit("-o", "%j.out", *options, script=script)
    return user.wait(job), user.read(f"{job}.out")


def notes(record):
    return " ".join(change["note"] or "" for change in record["changes"])
