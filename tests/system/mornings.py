"""Keeps midnight out of a test that compares sentences such as "at 16:40 today"."""

import time


def in_the_morning(user):
    """Gives the Shell a time zone in which it is now between nine and ten."""
    user.env["TZ"] = f"Etc/GMT{(time.gmtime().tm_hour - 9 + 12) % 24 - 12:+d}"
    return user
