import csv
import stat
from concurrent.futures import ThreadPoolExecutor

import acting
import pytest

from emotion_perception.collecting.collection import Collection
from emotion_perception.errors import InputError
from emotion_perception.recordings import open_recording
from emotion_perception.study.manifest import read_manifest

FRAMES = acting.acted("body", "happy", 0.1)


@pytest.mark.parametrize("name", ["../x", "=1+1", "/etc/x", "a;b,c", '"q"', "Zoë", ".", "x" * 256])
def test_a_name_stays_text_and_steers_no_path(tmp_path, name):
    study = Collection(tmp_path / "study")

    bag = study.add(FRAMES, name, name, name)

    (row,) = read_manifest(study.manifest)
    assert (row.path, row.label, row.person, row.person_id) == (bag, name, name, name)
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {study.manifest, bag}
    assert bag.parent == study.folder / "takes"
    assert len(list(open_recording(bag).frames())) == len(FRAMES)
    with study.manifest.open(encoding="utf-8") as file:
        assert not any(cell.startswith("=") for cells in csv.reader(file) for cell in cells)


@pytest.mark.parametrize(
    ("before", "added"),
    [
        ("path,label,person\nold.csv,sad,p0\n", "{},joy,p1\n"),
        ("path,label,person\nold.csv,sad,p0", "\n{},joy,p1\n"),
        ("person\tlabel\tpath\r", "p1\tjoy\t{}\r"),
        (
            "\ufeffMy study;;;;\r\nPerson;Notes;Label;Path;Start\r\n"
            'p0;"=A1; two\nlines";sad;a\\old.csv;0,50\r\n;;;;\r\n',
            "p1;;joy;{};\r\n",
        ),
        ("", "path,label,person\n{},joy,p1\n"),
    ],
)
def test_a_row_is_added_in_the_file_s_own_form_and_no_byte_changes(tmp_path, before, added):
    manifest = tmp_path / "manifest.csv"
    manifest.write_bytes(before.encode())
    manifest.chmod(0o660)

    Collection(tmp_path).add(FRAMES, "joy", "p1")

    assert manifest.read_bytes().decode() == before + added.format("takes/0001-p1-joy.mcap")
    assert stat.S_IMODE(manifest.stat().st_mode) == 0o660
    assert read_manifest(manifest)[-1].label == "happy"


def test_a_missing_column_is_added_to_the_header_alone(tmp_path):
    (tmp_path / "manifest.csv").write_text("path;age\nold.csv;31\n")

    Collection(tmp_path).add(FRAMES, "joy", "p1", "7")

    assert (tmp_path / "manifest.csv").read_text().splitlines() == [
        "path;age;label;person;person_id",
        "old.csv;31",
        "takes/0001-p1-joy.mcap;;joy;p1;7",
    ]


def test_no_name_is_used_again_though_its_row_or_its_bag_was_deleted(tmp_path):
    study = Collection(tmp_path)
    first = study.add(FRAMES, "joy", "p1")
    first.unlink()
    second = study.add(FRAMES, "joy", "p1")
    study.manifest.unlink()

    assert len({first, second, study.add(FRAMES, "joy", "p1")}) == 3


def test_two_recorders_lose_none_of_each_other_s_takes(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        bags = list(pool.map(lambda _: Collection(tmp_path).add(FRAMES, "joy", "p1"), range(12)))

    assert sorted(bags) == [row.path for row in read_manifest(tmp_path / "manifest.csv")]
    assert len(set(bags)) == 12


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"file,label\n", "column named path"),
        (b'path\n"open\n', "stray quote"),
        (b"path,label,Label\n", "more than one column"),
        ("path\nZoë\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_manifest_that_cannot_take_rows_is_refused_before_anyone_acts(tmp_path, content, cause):
    (tmp_path / "manifest.csv").write_bytes(content)

    with pytest.raises(InputError, match=f"manifest.csv: .*{cause}"):
        Collection(tmp_path)


def test_a_file_is_not_a_study(tmp_path):
    (tmp_path / "manifest.csv").touch()

    with pytest.raises(InputError, match="not a folder"):
        Collection(tmp_path / "manifest.csv")
