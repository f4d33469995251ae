import csv
from xml.etree import ElementTree

import pytest

from emotion_perception import annotate
from emotion_perception.cli.main import main
from emotion_perception.errors import InputError
from emotion_perception.study.coding.importing import read_annotations
from emotion_perception.study.manifest import read_manifest

VIDEO = r'MEDIA_URL="file:///C:/Lab/Anna 1.mp4" RELATIVE_MEDIA_URL="../video/Anna 1.mp4"'


def eaf(media=VIDEO):
    """Shaped as ELAN saves it: a sound track first, and tiers that depend on another."""

    def aligned(key, start, end, value):
        return (
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{key}" TIME_SLOT_REF1="ts{start}" '
            f'TIME_SLOT_REF2="ts{end}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        )

    def referring(key, parent, value):
        return (
            f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{key}" ANNOTATION_REF="a{parent}">'
            f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
        )

    return f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2024-01-01T00:00:00+01:00" FORMAT="3.0" VERSION="3.0"
 xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd">
<HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/Lab/sound.wav" MIME_TYPE="audio/x-wav"/>
<MEDIA_DESCRIPTOR {media} MIME_TYPE="video/mp4" TIME_ORIGIN="500"/></HEADER>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="1000"/><TIME_SLOT TIME_SLOT_ID="ts2"/>
<TIME_SLOT TIME_SLOT_ID="ts3" TIME_VALUE="2250"/><TIME_SLOT TIME_SLOT_ID="ts4" TIME_VALUE="4000"/>
</TIME_ORDER>
<TIER TIER_ID="speech" LINGUISTIC_TYPE_REF="text">{aligned(1, 1, 4, "Hello there")}</TIER>
<TIER TIER_ID="face" LINGUISTIC_TYPE_REF="part" PARENT_REF="speech" PARTICIPANT="Anna">
{aligned(2, 1, 2, "sad")}{aligned(3, 3, 4, "überrascht")}</TIER>
<TIER TIER_ID="second rater" LINGUISTIC_TYPE_REF="rating" PARENT_REF="face">
{referring(4, 3, "=joy")}</TIER>
<TIER TIER_ID="words" LINGUISTIC_TYPE_REF="word" PARENT_REF="speech">
{referring(5, 1, "Hello")}{referring(6, 1, "there")}</TIER>
</ANNOTATION_DOCUMENT>"""


@pytest.fixture
def coded(tmp_path):
    for folder in ("coding", "video"):
        (tmp_path / folder).mkdir()
    (tmp_path / "video/Anna 1.mp4").touch()
    (tmp_path / "coding/anna.eaf").write_text(eaf(), encoding="utf-8")
    return tmp_path / "coding/anna.eaf"


def manifest(path, folder, *options, status=0):
    assert main(["manifest", str(path), "-o", str(folder / "m.csv"), *options]) == status
    if (folder / "m.csv").exists():
        return list(csv.reader((folder / "m.csv").read_text(encoding="utf-8").splitlines()))
    return None


def test_chosen_tiers_become_rows_on_the_videos_own_clock(coded, tmp_path, capsys):
    rows = manifest(coded, tmp_path, "--tier", "Face", "--tier", "rating", "--tier", "words")

    assert rows == [
        ["path", "label", "person", "start", "end", "tier"],
        ["video/Anna 1.mp4", "überrascht", "Anna", "2.75", "4.5", "face"],
        ["video/Anna 1.mp4", "'=joy", "", "2.75", "4.5", "second rater"],
    ]
    said = capsys.readouterr().err
    assert "1 annotations of face with no times" in said
    assert "2 annotations of words with no times" in said


@pytest.mark.parametrize("options", [[], ["--tier", "faces"]])
def test_speech_is_not_taken_for_labels_unasked(coded, tmp_path, capsys, options):
    assert manifest(coded, tmp_path, *options, status=1) is None

    assert "with --tier: speech, face, second rater, words" in capsys.readouterr().err


def test_a_recording_that_has_moved_is_named_and_can_be_found_by_its_stem(coded, tmp_path, capsys):
    (tmp_path / "video/Anna 1.mp4").rename(tmp_path / "video/Anna 1.mcap")

    assert manifest(coded, tmp_path, "--tier", "face", status=1) is None
    assert "its recording Anna 1.mp4 is not in" in capsys.readouterr().err

    rows = manifest(coded, tmp_path, "--tier", "face", "--recordings", str(tmp_path / "video"))
    assert rows[1][0] == "video/Anna 1.mcap"


def test_an_escaped_url_names_the_same_video(coded, tmp_path):
    media = f'MEDIA_URL="{(tmp_path / "video/Anna 1.mp4").as_uri()}"'
    coded.write_text(eaf(media), encoding="utf-8")

    assert manifest(coded, tmp_path, "--tier", "face")[1][0] == "video/Anna 1.mp4"


@pytest.mark.parametrize(
    "text", ["", "<html/>", eaf()[:900], eaf().replace('REF1="ts3"', 'REF1="ts9"')]
)
def test_a_damaged_file_is_named(coded, text):
    coded.write_text(text, encoding="utf-8")

    with pytest.raises(InputError, match=r"anna\.eaf: .*damaged"):
        read_annotations(coded, ["face"])


def test_episodes_go_out_at_their_events_times_and_come_back_as_a_manifest(tmp_path):
    take, out = tmp_path / "take.mcap", tmp_path / "coding/take.eaf"
    assert (
        main(["convert", "demo", str(take)]) == main(["annotate", str(take), "-o", str(out)]) == 0
    )
    events = [row for row in annotate(take, events=True) if row["label"]]
    expected = [
        (start["label"], round(1000 * start["time"]), round(1000 * end["time"]))
        for start, end in zip(events[::2], events[1::2], strict=True)
    ]

    root = ElementTree.parse(out).getroot()
    times = {s.get("TIME_SLOT_ID"): int(s.get("TIME_VALUE")) for s in root.iter("TIME_SLOT")}
    tiers = {
        tier.get("TIER_ID"): [
            (each[0].text, times[each.get("TIME_SLOT_REF1")], times[each.get("TIME_SLOT_REF2")])
            for each in tier.iter("ALIGNABLE_ANNOTATION")
        ]
        for tier in root.iter("TIER")
    }
    assert len(expected) > 1
    assert tiers["puppet emotion"] == expected
    assert tiers["puppet in view"] == [("in view", 0, 15967)]

    manifest(out, tmp_path)
    rows = read_manifest(tmp_path / "m.csv")
    assert [(r.label, round(1000 * r.start_s), round(1000 * r.end_s)) for r in rows] == expected
    assert {(row.path, row.person, row.person_id) for row in rows} == {(take, "", "puppet")}
