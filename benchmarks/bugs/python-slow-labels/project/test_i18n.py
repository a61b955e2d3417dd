from i18n import translate


def test_german():
    assert translate("de", "status", "open") == "Offen"


def test_english_fills_the_gaps():
    assert translate("fr", "status", "closed") == "Closed"
