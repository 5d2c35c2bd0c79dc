"""The forms, with their questions, that the sample messages name."""

from pathlib import Path

from survey.catalogue.forms_csv import import_forms
from survey.catalogue.versions import import_questionnaire
from survey.models import Form

URGENT = {"PAIN01": ["walking=3"]}

SAMPLES = Path(__file__).parent / "samples"


def load(with_urgent_answers: bool = False) -> None:
    import_forms((SAMPLES / "forms.csv").read_bytes())
    for file in sorted(SAMPLES.glob("*.json")):
        urgent = URGENT.get(file.stem, []) if with_urgent_answers else []
        import_questionnaire(Form.objects.get(code=file.stem), file.read_bytes(), urgent=urgent)
