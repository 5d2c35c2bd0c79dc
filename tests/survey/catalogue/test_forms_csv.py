import pytest
from django.core.management import CommandError

from survey.models import Distribution, Form, Group
from tests.support.driving import command

pytestmark = pytest.mark.django_db
CLEAN = 'formCd,title,grpCd\n007,"통증, 수면",ONC\n007,"통증, 수면",ENT\nQ2,Mood,ONC\n'


@pytest.fixture
def import_forms(tmp_path):
    def run(content, *options):
        file = tmp_path / "forms.csv"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return command("import_forms", file, *options)

    return run


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, []),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        (CLEAN.replace("\n", "\r"), []),
        ("sep=;\nFORM_CD;Title;GRP CD\n007;통증, 수면;ONC\n007;통증, 수면;ENT\nQ2;Mood;ONC", []),
        ("Forms of 2027,,\n,,\n" + CLEAN.replace("\nQ2", "\n\n,,\n Q2 "), []),
        (CLEAN.replace(",", "\t").replace("\t 수", ", 수").encode("utf-16"), []),
        (CLEAN.encode("cp949"), ["--encoding", "cp949"]),
        (
            'n,grpCd,formCd,title,\n1,ONC,007,"통증,\n수면",\n'
            '2,ENT,007,"통증, 수면"\n3,ONC,Q2,Mood',
            [],
        ),
    ],
)
def test_a_file_as_excel_saves_it_gives_the_same_forms(import_forms, content, options):
    assert "2 forms, 2 groups and 3 distributions" in import_forms(content, *options)
    assert set(Distribution.objects.values_list("form__code", "form__title", "group__code")) == {
        ("007", "통증, 수면", "ONC"),
        ("007", "통증, 수면", "ENT"),
        ("Q2", "Mood", "ONC"),
    }


def test_a_title_may_hold_emoji(import_forms):
    import_forms("formCd,title,grpCd\nQ,Care 🧑\u200d⚕️,ONC")
    assert Form.objects.get().title == "Care 🧑\u200d⚕️"


def test_one_of_each_is_counted_in_the_singular(import_forms):
    assert "1 form, 1 group and 1 distribution." in import_forms("formCd,title,grpCd\nQ,Care,ONC")


def test_importing_again_creates_nothing(import_forms):
    import_forms(CLEAN)
    assert "0 forms, 0 groups and 0 distributions" in import_forms(CLEAN)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "The file is empty"),
        (CLEAN.encode("cp949"), "Line 2 is not utf-8.*--encoding"),
        ("formCd,title,grpCd\n", "Line 1 has the headings, but no row"),
        (CLEAN + "Q3,Sleep,onc\n", "Line 5: grpCd onc is ONC further up"),
        (CLEAN + "Q3,Sleep,\n", "Line 5: grpCd is empty"),
        (CLEAN + "Q3,Sleep, and rest,ONC\n", "Line 5 has more cells"),
        (CLEAN + "Q2,Other,ENT\n", "Line 5: form Q2 has another title on line 4"),
        (CLEAN + 'Q3,"Sleep,ONC\nQ4,Rest,ONC\n', "Line 5"),
        (CLEAN + "Q\x003,Sleep,ONC\n", "Line 5: formCd"),
        ("formCd,title,grpCd,TITLE\nQ,A,ONC,B", "Line 1: the heading title stands twice"),
        pytest.param(CLEAN + "\n" * 5 * 2**20, "over 5 MiB", id="too large"),
    ],
)
def test_a_bad_file_names_its_line_and_imports_nothing(import_forms, content, named):
    with pytest.raises(CommandError, match=named):
        import_forms(content)
    assert not Form.objects.exists()
    assert not Group.objects.exists()
