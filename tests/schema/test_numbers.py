from decimal import Decimal

import pytest
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from pagelake.schema.hints import HintedText, Hints
from tests.support.values import check_value, converted

NUMBER = {"type": "number"}
INTEGER = {"type": "integer"}
CURRENCY = {"type": "string", "format": "currency"}
LOCALES = [
    *(
        "en_US",
        "en_GB",
        "en_IN",
        "en_ZA",
        "de_DE",
        "de_CH",
        "de_AT",
        "fr_FR",
        "fr_CH",
        "fr_CA",
        "es_ES",
        "es_MX",
    ),
    *(
        "es_CL",
        "it_IT",
        "pt_BR",
        "pt_PT",
        "nl_NL",
        "sv_SE",
        "nb_NO",
        "da_DK",
        "fi_FI",
        "pl_PL",
        "cs_CZ",
        "hu_HU",
    ),
    *(
        "ru_RU",
        "uk_UA",
        "tr_TR",
        "el_GR",
        "ja_JP",
        "zh_CN",
        "ko_KR",
        "hi_IN",
        "th_TH",
        "vi_VN",
        "id_ID",
        "he_IL",
    ),
    *("ar_EG", "fa_IR", "bn_BD"),
]
AMOUNTS = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places),
    st.integers(-(10**9), 10**9) | st.integers(-9999, 99999),
    st.integers(0, 3),
)
seeded = settings(derandomize=True, max_examples=400, deadline=None, database=None)

CERTAIN = {
    "1.299,- Kč": 1299, "$ 1,299 .00": 1299, "$19. 99": 19.99, "19 ,99 €": 19.99,
    "$1,299.00": 1299, "1.299,00 €": 1299, "1 299,00": 1299, "1\u202f299,50\xa0€": 1299.5,
    "1'299.00": 1299, "CHF 1’299.–": 1299, "₹1,29,900": 129900, "12,34,567.89": 1234567.89,
    "1.299.000": 1299000, "19,99": 19.99, "0.299": 0.299, "1234.567": 1234.567, "$1,299": 1299,
    "¥12,800": 12800, "Rs. 1,299/-": 1299, "Rs.500": 500, "$.99": 0.99, "20,- €": 20,
    "199:-": 199, "£51.77": 51.77, "US $20.00": 20, "USD20": 20, "20EUR": 20,
    "R$ 1.759,99": 1759.99, "1 299 руб.": 1299, "49 zł": 49, "1 299 kr": 1299, "R 499": 499,
    "$1,299.": 1299, "-5": -5, "−5.5": -5.5, "-$20": -20, "$-20": -20, "- 20,00 €": -20,
    "($1,299.00)": -1299, "+5": 5, "Balance: -5": -5, "-20%": -20, "-5 °C": -5, "1.5e3": 1500,
    "١٢٣٫٥": 123.5, "۱٬۲۹۹": 1299, "१२३": 123, "１２，８００円": 12800, "12,800円": 12800,
    "Price: $19.99": 19.99, "Price:19.99": 19.99, "Now only $15!": 15, "$9.99/mo": 9.99,
    "4.5 stars": 4.5, "In stock (22 available)": 22, "2.5kg": 2.5, "85 m²": 85, "1.5 l": 1.5,
    "$19.99*": 19.99, "#12": 12, "19,99 € inkl. MwSt.": 19.99, "$5 per user": 5,
    "120 miles": 120, "007": 7,
}  # fmt: skip
UNCERTAIN = [
    "5 (million)", "$19, 20", "5. 10", "$19 99",
    "1.299", "1,299", "$1.299", "1.299 €", "€1,299", "R$ 1,299", "was $20 now $15", "$10 - $20",
    "10–20", "10 to 20", "4.5 out of 5", "4/5", "1.2k", "1.2K", "$3M", "$3 m", "3 million",
    "1,5 Mio. €", "2 Millionen", "5万", "1.2万円", "3천", "₹1.5 Cr", "₹45 L", "2 lakh", "1,2 тыс.",
    "R$ 5 mil", "Rp 50rb", "99¢", "50p", "99 cents", "From $20", "ab 20 €", "up to 20", "<5",
    "10+", "~20", "Save $5", "20% off", "Was: $20", "From: $20", "$20-", "20-", "$20 and up",
    "1½", "19⁹⁹", "19 99", "1.2.3", "10.10.2020", "1,23,4", "1,299,00", "12:30", "A4", "SKU-123",
    "4K", "0x10", "(123)", "Price - $20", "--5", "Free", "N/A", "NaN", "Infinity", "1e999",
    "1_000", "12345678901234567891", "5 thousand", "1.2 B", "3 and a half", "two for $5",
    "9" * 5000, "20.50-", "5 billion", "1'5",
]  # fmt: skip


@pytest.mark.parametrize(("text", "number"), CERTAIN.items())
def test_text_with_one_reading_converts(text, number):
    assert converted(text, NUMBER) == number


@pytest.mark.parametrize("text", UNCERTAIN, ids=lambda text: text[:30])
def test_text_with_no_certain_reading_is_rejected(text):
    assert converted(text, NUMBER) is None


@pytest.mark.parametrize(
    ("text", "locale", "number"),
    [
        ("1.299", "de-DE", 1299),
        ("1.299", "en-US", 1.299),
        ("1,299", "de", 1.299),
        ("$1.299", "es-CL", 1299),
        ("4.5", "de-DE", 4.5),
        ("1.299", "fr-FR", None),
        ("1.299", "xx-YY", None),
    ],
)
def test_a_locale_settles_what_is_ambiguous(text, locale, number):
    assert converted(text, NUMBER, locale) == number


def test_a_fields_locale_beats_the_hosts():
    assert converted(HintedText("1.299", Hints(locale="en-US")), NUMBER, "de-DE") == 1.299


def test_machine_readable_values_use_dot_decimals_under_any_locale():
    assert converted(HintedText("1.299", Hints(machine=True)), NUMBER, "de-DE") == 1.299
    assert converted(1.299, NUMBER, "de-DE") == 1.299
    assert converted(HintedText("1.299 €", Hints(machine=True)), NUMBER, "de-DE") == 1299


def test_a_rejection_shows_both_readings_and_the_remedy():
    assert check_value("1.299", NUMBER).errors == ['value: "1.299" could be 1299 or 1.299; give a locale']


@pytest.mark.parametrize(
    ("value", "integer"),
    [
        ("1,234 reviews", 1234),
        ("1,000 kg", None),
        ("1.299", None),
        ("12.0", 12),
        (12.0, 12),
        ("12.5", None),
        (True, None),
        (str(2**63 - 1), 2**63 - 1),
        (2**63, None),
        (-(2**63), -(2**63)),
        (1e300, None),
        (float("nan"), None),
    ],
)
def test_integers_are_whole_and_fit_64_bits(value, integer):
    assert converted(value, INTEGER) == integer


@pytest.mark.parametrize(
    ("text", "locale", "code"),
    [
        ("1.299,00 €", None, "EUR"),
        ("£5", None, "GBP"),
        ("US $5", None, "USD"),
        ("$5 CAD", "en-US", "CAD"),
        ("CA$5", "en-US", "CAD"),
        ("R$ 5", None, "BRL"),
        ("usd", None, "USD"),
        ("$5", None, None),
        ("$5", "en-AU", "AUD"),
        ("$5", "en-CA", "CAD"),
        ("$5", "de-DE", None),
        ("$5", "en", None),
        ("5 kr", "sv-SE", "SEK"),
        ("5 kr.", "da-DK", "DKK"),
        ("¥500", "ja-JP", "JPY"),
        ("€5 / £4", None, None),
        ("$5 (€4)", None, None),
        ("TOP DEAL $5", None, None),
        ("5", "en-US", None),
    ],
)
def test_a_currency_is_named_only_when_certain(text, locale, code):
    assert converted(text, CURRENCY, locale) == code


@seeded
@given(AMOUNTS, st.sampled_from(LOCALES), st.sampled_from(["latn", "default"]))
def test_a_number_reads_back_in_its_locale_and_is_never_wrong_without_it(amount, locale, digits):
    text = format_decimal(amount, locale=locale, numbering_system=digits)
    assert converted(text, NUMBER, locale) == float(amount)
    assert converted(text, NUMBER) in (float(amount), None)


@seeded
@given(AMOUNTS, st.sampled_from(LOCALES), st.sampled_from(["USD", "EUR", "GBP", "CHF", "INR", "SEK"]))
def test_money_reads_back_in_its_locale(amount, locale, code):
    text = format_currency(amount := round(amount, 2), code, locale=locale)
    assert converted(text, NUMBER, locale) == converted(text, NUMBER) == float(amount)
    assert converted(text, CURRENCY, locale) in (code, None)


@pytest.mark.parametrize("length", ["short", "long"])
def test_abbreviated_numbers_are_never_read_as_their_digits(length):
    for locale in LOCALES:
        for amount in (1200, 25_000, 1_500_000, 3_000_000_000):
            text = format_compact_decimal(amount, format_type=length, locale=locale, fraction_digits=1)
            assert {converted(text, NUMBER, locale), converted(text, NUMBER)} <= {amount, None}, (
                locale,
                text,
            )


def test_a_field_of_a_schema_may_state_its_locale():
    assert converted("1.299", {"type": "number", "x-locale": "de-DE"}, locale="en-US") == 1299
    with pytest.raises(ValueError, match="not a known locale"):
        converted("1", {"type": "number", "x-locale": "german"})


def test_a_number_that_lost_digits_does_not_become_an_id():
    assert converted(1.2345678901234568e23, {"type": "string"}) is None
    assert converted(1.5e23, {"type": "number"}) == 1.5e23
