"""The page's own words. The questions are in whatever languages their file has."""

from survey.page.texts import en, ko

TEXTS = {"ko": ko.TEXTS, "en": en.TEXTS}
