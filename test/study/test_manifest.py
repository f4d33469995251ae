from dataclasses import replace

import pytest

from emotion_perception.errors import InputError
from emotion_perception.study.manifest import Row, read_manifest, write_manifest


def manifest(folder, text):
    (folder / "manifest.csv").write_bytes(text.encode())
    return read_manifest(folder / "manifest.csv")


def test_a_row_holds_what_was_typed(tmp_path):
    text = "note,path,label,person,start,end,fps,person_id\nx,clips/a.npy,Joy,01,1.5,3,25,7\n,b.bvh"
    assert manifest(tmp_path, text) == [
        Row(tmp_path / "clips/a.npy", "clips/a.npy", "happy", "01", 1.5, 3, 25, "7", line=2),
        Row(tmp_path / "b.bvh", "b.bvh", line=3),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffpath;label;start\r\nclips/a.bvh;sad;1,5\r\n",
        "Our study, 2026\n\nPath, LABEL, Start (s)\n,,\nclips\\a.bvh , sad, 1.5\n\n",
        'path,label,start,,\n"clips/a.bvh","sad","1,5",,\n',
        "sep=;\npath;label;start\n./clips/a.bvh;sad;1.5\n",
        "path\tlabel\tstart\nclips/a.bvh\tsad\t1,5\n",
    ],
)
def test_a_spreadsheets_manifest_gives_the_clean_result(tmp_path, text):
    (row,) = manifest(tmp_path, text)
    assert (row.path, row.label, row.start_s) == (tmp_path / "clips/a.bvh", "sad", 1.5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\na,b", "column named path"),
        ("path,label\n", "no rows"),
        ("path,label\n,sad", "line 2 has no usable path"),
        ("path,label,Label\na,b,c", "more than one column"),
        ("path,start\na,1,5", "line 2 has 3 cells"),
        ('path,start\na,"1,500"', "decimals or thousands"),
        ("path;start\na;1.200", "decimals or thousands"),
        ("path;start\na;1.200,5", "one decimal mark"),
        ("path,start\na,soon", "line 2: start must be a number"),
        ("path,start\na,0:5:x", "line 2: a time must be like"),
        ("path,start\na,-1", "cannot be -1"),
        ("path,start,end\na,3,2", "end must come after start"),
        ('path,label\na,"sad\nb,happy\n', "stray quote"),
    ],
)
def test_a_bad_manifest_names_itself_and_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"manifest\.csv: .*{cause}"):
        manifest(tmp_path, text)


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [("00:02.1", 2.1), ("0:05", 5), ("1:02:03.25", 3723.25), ("00:00:02,5", 2.5), ("75:00", 4500)],
)
def test_a_span_may_be_typed_as_a_player_shows_it(tmp_path, cell, seconds):
    (row,) = manifest(tmp_path, f"path;start\na.bvh;{cell}\n")
    assert row.start_s == float(dict(row.cells)["start"]) == seconds


def test_what_r_writes_for_missing_values_is_no_label_and_no_span(tmp_path):
    text = '"","path","label","start","end","fps","person_id"\n"1","a.bvh",NA,NA,4000,NA,NA\n'
    (row,) = manifest(tmp_path, text)
    assert (row.label, row.fps, row.person_id, row.missing) == ("", 0, "", "start is NA")


def test_a_written_manifest_reads_back_with_paths_relative_to_it(tmp_path):
    rows = [
        Row(tmp_path / "a.mcap", "../a.mcap", "=1+1", "'=x", 0.0, 2.5, 30.0, "-1", line=2),
        Row(tmp_path / "study/-b.bvh", "-b.bvh", line=3),
    ]
    path = tmp_path / "study/manifest.csv"
    write_manifest(path, [replace(row, text="") for row in rows])
    assert read_manifest(path) == rows
    assert ",'=1+1," in path.read_text()
    with pytest.raises(InputError, match="exists"):
        write_manifest(path, rows)


def test_the_public_manifests_are_read(data):
    rows = read_manifest(data / "body-mpi/manifest.csv")
    assert (len(rows), len({row.person for row in rows})) == (801, 6)
    assert all(row.path.is_file() for row in rows)
