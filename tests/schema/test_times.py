from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from pagelake.schema.hints import HintedText, Hints
from tests.support.values import check_value, converted

DATE = {"type": "string", "format": "date"}
INSTANT = {"type": "string", "format": "date-time"}
MINUTES = {"type": "number", "x-unit": "minutes"}
LOCALES = [
    *(
        "en_US",
        "en_GB",
        "en_AU",
        "en_IN",
        "de_DE",
        "fr_FR",
        "fr_CA",
        "es_ES",
        "es_MX",
        "it_IT",
        "pt_BR",
        "nl_NL",
    ),
    *(
        "sv_SE",
        "da_DK",
        "fi_FI",
        "pl_PL",
        "cs_CZ",
        "hr_HR",
        "hu_HU",
        "ru_RU",
        "uk_UA",
        "tr_TR",
        "el_GR",
        "ja_JP",
    ),
    *("zh_CN", "ko_KR", "hi_IN", "vi_VN", "id_ID", "ar_EG"),
]
seeded = settings(derandomize=True, max_examples=500, deadline=None, database=None)

MARCH_FOURTH = [
    "2026-03-04", "2026/3/4", "20260304", "2026-03-04T23:30:00-08:00", "2026-03-04 10:00",
    "March 4, 2026", "4 March 2026", "Mar. 4th, 2026", "04-MAR-2026", "04Mar2026",
    "Wednesday, the 4th of March 2026", "4. März 2026",
    "Published on March 4, 2026 at 5:30 PM by Ann", "4 de marzo de 2026", "2026年3月4日",
    "2026년 3월 4일", "２０２６－０３－０４", "Wed, 04 Mar 2026 10:00:00 +0100", "2026-03-04T10:00:00+0000",
]  # fmt: skip
NO_CERTAIN_DAY = [
    "03/04/2026", "04.03.2026", "13/04/26", "March 2026", "March 4", "2026", "2026-03",
    "March 4-5, 2026", "March 4 - April 5, 2026", "2026-03-04 to 2026-03-05", "yesterday",
    "3 days ago", "before March 4, 2026", "2026-02-30", "0000-00-00", "31/31/2026", "4 Mar 26",
    "13/04/2569", "1404/12/13", "1772618400", "March 4, 44 BC",
]  # fmt: skip


@pytest.mark.parametrize("text", MARCH_FOURTH)
def test_a_date_with_one_reading_converts(text):
    assert converted(text, DATE) == "2026-03-04"


@pytest.mark.parametrize("text", NO_CERTAIN_DAY)
def test_no_part_of_a_date_is_guessed(text):
    assert converted(text, DATE) is None


@pytest.mark.parametrize(
    ("text", "locale", "day"),
    [
        ("03/04/2026", "en-US", "2026-03-04"),
        ("03/04/2026", "en-GB", "2026-04-03"),
        ("03/04/2026", "en", None),
        ("03/04/2026", "ja-JP", None),
        ("13/04/2026", None, "2026-04-13"),
        ("04/13/2026", None, "2026-04-13"),
        ("mar, 3 mar 2026", "es-ES", "2026-03-03"),
        ("4 listopada 2026", "pl-PL", "2026-11-04"),
        ("4. listopada 2026.", "hr-HR", "2026-10-04"),
    ],
)
def test_a_locale_settles_order_and_month_names(text, locale, day):
    assert converted(text, DATE, locale) == day


@pytest.mark.parametrize(
    ("text", "pattern", "day"),
    [
        ("03/04/26", "%d/%m/%y", "2026-04-03"),
        ("März 2026", "%B %Y", "2026-03-01"),
        ("2026-03-04", "%d/%m/%y", "2026-03-04"),
        ("04/13/26", "%d/%m/%y", None),
        ("1772618400", "unix", "2026-03-04"),
        ("1772618400000", "unix", None),
    ],
)
def test_a_format_from_the_schema_or_the_map_is_followed(text, pattern, day):
    assert converted(text, DATE | {"x-format": pattern}) == day
    assert converted(HintedText(text, Hints(format=pattern)), DATE) == day


@pytest.mark.parametrize(
    ("text", "zone", "instant"),
    [
        ("2026-03-04T10:00:00Z", None, "2026-03-04T10:00:00Z"),
        ("2026-03-04T10:00-05:00", "Asia/Tokyo", "2026-03-04T15:00:00Z"),
        ("2026-03-04T10:00:00.123456+05:30", None, "2026-03-04T04:30:00.123Z"),
        ("March 4, 2026 at 12:30 a.m. PST", None, "2026-03-04T08:30:00Z"),
        ("March 4, 2026, 5pm UTC+2", None, "2026-03-04T15:00:00Z"),
        ("Wed Mar 04 2026 10:00:00 GMT+0100 (Central European Time)", None, "2026-03-04T09:00:00Z"),
        ("4. Juli 2026, 10:00 Uhr", "Europe/Berlin", "2026-07-04T08:00:00Z"),
        ("2026-03-04", "UTC", "2026-03-04T00:00:00Z"),
        ("2026-03-04", None, None),
        ("2026-03-04T10:00:00", None, None),
        ("March 4, 2026 10:00 IST", "UTC", None),
        ("March 4, 2026 10:00-12:00", "UTC", None),
        ("March 4, 2026 10:00:00 - 12:00:00", "UTC", None),
        ("2026年3月4日 下午3:00", "Asia/Shanghai", None),
        ("2026-10-25 02:30", "Europe/Berlin", None),
        ("2026-03-04T25:00:00Z", None, None),
        ("0001-01-01T00:00:00+01:00", None, None),
    ],
)
def test_an_instant_needs_a_certain_zone(text, zone, instant):
    assert converted(text, INSTANT | ({"x-timezone": zone} if zone else {})) == instant


def test_a_missing_zone_names_the_remedy():
    assert "x-timezone" in check_value("2026-03-04 10:00", INSTANT).errors[0]


@pytest.mark.parametrize(("text", "time"), [("7:30 pm", "19:30:00"), ("19h30", "19:30:00"), ("7-9pm", None)])
def test_a_time_of_day_becomes_iso_text(text, time):
    assert converted(text, {"type": "string", "format": "time"}) == time


@pytest.mark.parametrize(
    "text",
    [
        "PT1H30M", "PT90M", "PT1.5H", "P0Y0M0DT1H30M0.000S", "PT5400S", "1 hr 30 mins",
        "1 hour and 30 minutes", "1h30", "1h30m", "1.5 hours", "1½ hours", "1 1/2 hrs", "1:30:00",
        "90", 90, "Total: 90 min.", "1 Std. 30 Min.", "1時間30分", "1 hour, 30 minutes",
    ],
)  # fmt: skip
def test_a_duration_converts_to_its_unit(text):
    assert converted(text, MINUTES) == 90


@pytest.mark.parametrize(
    "text",
    [
        "1:30",
        "20-30 min",
        "20 to 30 min",
        "P30M",
        "PT",
        "PT-5M",
        "2 months",
        "30 min + 2 h",
        "10 min 20 min",
        "soon",
    ],
)
def test_an_uncertain_duration_is_rejected(text):
    assert converted(text, MINUTES) is None


def test_durations_as_text_as_whole_numbers_and_in_a_locale():
    assert converted("1 day 90 min", {"type": "string", "format": "duration"}) == "PT25H30M"
    assert converted("PT90S", {"type": "integer", "x-unit": "minutes"}) is None
    assert converted("2 godziny 5 minut", {"type": "integer", "x-unit": "minutes"}, "pl-PL") == 125


@seeded
@given(
    st.dates(date(1900, 1, 1), date(2099, 12, 31)),
    st.sampled_from(LOCALES),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_reads_back_in_its_locale_and_is_never_wrong_without_it(day, locale, length):
    text = format_date(day, length, locale=locale)
    assert converted(text, DATE, locale) == (day.isoformat() if str(day.year) in text else None)
    assert converted(text, DATE) in (day.isoformat(), None)


@seeded
@given(st.integers(0, 4 * 10**9), st.integers(-48, 56))
def test_an_instant_reads_back_from_iso_and_mail_forms(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    expected = moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    assert converted(moment.isoformat(), INSTANT) == converted(format_datetime(moment), INSTANT) == expected
