import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation import verdicts
from annotation.models import Span, Verdict
from annotation.tables import import_table
from annotation.verdicts import Judgement
from corpus.errors import Refusal
from corpus.models import AuditEvent


def load(*rows, header="speaker,session,take,verdict,start,end"):
    return import_table(None, "\n".join([header, *rows]).encode(), "v.csv")


def in_force(take):
    take.refresh_from_db()
    return take.verdict


def test_the_command_puts_verdicts_in_force_once(take, tmp_path, capsys):
    path = tmp_path / "v.csv"
    path.write_text("speaker,session,take,verdict,start,end\nC1,first,001,valid,,\nC1,first,001,mispronounced,.2,.3\n")
    call_command("verdicts", path)
    call_command("verdicts", path)
    assert capsys.readouterr().out == "2 verdicts added.\n0 verdicts added; 2 there already.\n"
    assert (in_force(take), Span.objects.get().target, Span.objects.get().verdict) == ("valid", "k", "mispronounced")
    assert set(AuditEvent.objects.values_list("who", "what", "speaker__code")) == {
        ("(command line)", "verdicts (table)", "C1")
    }


def test_a_table_as_a_spreadsheet_saves_it(take):
    text = (
        "Visit 1\r\n\r\nSpeaker;Session;Take;Verdict;Start;End\r\nc1;First;1;Bad recording;0,2;0,3\r\nC1;first;1;;;\r\n"
    )
    assert import_table(None, text.encode("utf-16"), "v.csv").blank == 1
    assert Span.objects.get(start=0.2).verdict == "bad-recording"


def test_a_session_named_by_its_date_is_found_as_excel_rewrites_it(add_take, speaker):
    take, *_ = (add_take(session=speaker.sessions.create(name=f"2024-{day}")) for day in ("03-16", "03-04", "04-03"))
    for written, value in (("16/03/2024", "valid"), ("3/16/24", "mispronounced"), ("16.03.2024", "valid")):
        load(f"C1,{written},001,{value}")
        assert in_force(take) == value
    with pytest.raises(Refusal, match="fits more than one session"):
        load("C1,03/04/2024,001,valid")


def test_a_table_as_r_writes_it(take):
    load('"1","C1","first",1,"valid",NA,NA', header='"","speaker","session","take","verdict","start","end"')
    assert (in_force(take), Span.objects.count()) == ("valid", 0)


def test_each_new_table_is_in_force_but_the_same_one_does_not_overrule_a_person(take, member):
    for value in ("valid", "mispronounced", "valid"):
        load(f"C1,first,001,{value}")
        assert in_force(take) == value
    verdicts.record(member("owner").user, [Judgement(take.pk, "bad-recording")])
    assert (load("C1,first,001,valid").added, in_force(take)) == (0, "bad-recording")
    load("C1,first,001.wav,valid")
    assert in_force(take) == "valid"


def test_named_raters_are_rated_side_by_side(take):
    rows = ("C1,first,001,valid,A", "C1,first,001,mispronounced,B")
    assert [load(*rows, header="speaker,session,take,verdict,rater").added for _ in range(2)] == [2, 0]
    assert in_force(take) == "disputed"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("C9,first,001,valid", 'no speaker "C9"'),
        ("C1,second,001,valid", 'no session "second"'),
        ("C1,first,002,valid", 'no take "002"'),
        ("C1,first,001,fine", '"fine" is not a verdict'),
        ("C1,first,001,valid,0.3,0.2", "a later end"),
        ("C1,first,001,valid,0.3", "a later end"),
        ("C1,first,001,valid,200,300", "outside the take"),
        ("C1,first,001,mispronounced", "row 2 says valid"),
    ],
)
def test_one_bad_row_stops_them_all(take, row, cause):
    with pytest.raises(Refusal, match=f"v.csv, row 3: .*{cause}"):
        load("C1,first,001,valid", row)
    assert not Verdict.objects.exists()


def test_a_therapist_uploads_verdicts_for_her_own_patients_only(take, speaker, member):
    for name, patients, expected in (("other", [], ""), ("own", [speaker], "valid")):
        file = SimpleUploadedFile("v.csv", b"speaker,session,take,verdict\nC1,first,001,valid\n")
        member("therapist", name, patients).post("/review/upload/", {"file": file})
        assert in_force(take) == expected
