"""The forms, with their questions, that the sample messages name."""

from standalone.demo import SAMPLES
from survey.catalogue.forms_csv import import_forms
from survey.catalogue.versions import import_questionnaire
from survey.models import Form


def load() -> None:
    import_forms((SAMPLES / "forms.csv").read_bytes())
    for file in sorted(SAMPLES.glob("*.json")):
        import_questionnaire(Form.objects.get(code=file.stem), file.read_bytes())
