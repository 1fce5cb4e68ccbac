"""Running `rota check`, and reading its report."""

import json


def check(shell, *arguments, **options):
    """The JSON report, with its rules by number. Its exit status must agree with it."""
    result = shell.rota("check", "--json", *arguments, check=False, timeout=400, **options)
    assert result.stdout, result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == (0 if report["passed"] else 1), result.stderr
    rules = {rule["number"]: rule for rule in report["rules"]}
    return {**report, "rules": rules, "stderr": result.stderr}


def findings(report, *statuses):
    """{number: {hosts, with commas: evidence}} of the rules that failed, or have such a status."""
    found = {}
    for number, rule in report["rules"].items():
        if rule["status"] in (statuses or ("fail",)):
            said = found[number] = {}
            for finding in rule["findings"]:
                hosts = ",".join(finding["hosts"])
                said[hosts] = f"{said.get(hosts, '')}\n{finding['evidence']}".strip()
    return found


def profile(base, changes, top=""):
    """A profile's text. `changes` is {number: {key: value}}."""
    lines = [f"extends = {json.dumps(base)}", top]
    for number, keys in changes.items():
        lines += ["[[rule]]", f'number = "{number}"']
        lines += [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
    return "\n".join(lines) + "\n"
