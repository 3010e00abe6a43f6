"""When a recurring job is due. All times are UTC."""

import re
from datetime import UTC, datetime

_NAMED = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *"}
_RATE = re.compile(r"rate ?\( ?(\d{1,6}) (minute|hour|day)s? ?\)")
_UNIT_SECONDS = {"minute": 60, "hour": 3600, "day": 86400}
_EXPECTED = (
    'expected five cron fields such as "30 6 * * MON-FRI", rate(2 hours), hourly, daily, weekly or monthly'
)


def last_tick(schedule: str, now: float) -> int:
    """The latest time, up to `now`, at which the schedule is due. Raises ValueError for a bad schedule."""
    from cronsim import CronSim, CronSimError

    text = " ".join(schedule.lower().split())
    if (rate := _RATE.fullmatch(text)) and int(rate[1]):
        period = int(rate[1]) * _UNIT_SECONDS[rate[2]]
        return int(now // period * period)
    try:
        return int(
            next(CronSim(_cron(text), datetime.fromtimestamp(int(now) + 1, UTC), reverse=True)).timestamp()
        )
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()} in the schedule; {_EXPECTED}") from None
    except StopIteration:
        raise ValueError("the schedule is never due") from None


def check_schedule(schedule: str) -> str:
    last_tick(schedule, datetime.now(UTC).timestamp())
    return schedule


def _cron(text: str) -> str:
    wrapped = re.fullmatch(r"cron ?\((.*)\)", text)
    fields = (wrapped[1] if wrapped else _NAMED.get(text.removeprefix("@"), text)).split()
    if wrapped and len(fields) == 6:
        # EventBridge's form ends with the year, and counts weekdays from 1 rather than 0.
        if fields.pop() != "*":
            raise ValueError("a schedule's year must be *")
        fields[4] = re.sub(r"(?<![/#\d])\d+", lambda day: str(int(day[0]) - 1), fields[4])
        fields = [field.replace("?", "*") for field in fields]
    if len(fields) != 5:
        raise ValueError(f"not a schedule; {_EXPECTED}")
    return " ".join(fields)
