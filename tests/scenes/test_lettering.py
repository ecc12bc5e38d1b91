import pytest

from shoal.scenes import lettering as module
from shoal.scenes.lettering import lettering


@pytest.mark.parametrize("text", ["Straße", "Щука", "Ψάρι", "łosoś"])
def test_each_letter_gets_a_picture_of_its_own(text):
    line, font = lettering(text, 26)
    assert line == text
    assert len({bytes(font.getmask(letter)) for letter in text + "\U0010ffff"}) == len(set(text)) + 1


def test_letters_that_no_font_has_are_spelled_out(monkeypatch):
    monkeypatch.setattr(module, "SYSTEM_FONTS", ())
    assert lettering("koi\n魚\x1b", 26)[0] == r"koi \u9b5a\x1b"
