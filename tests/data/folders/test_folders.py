import gzip

import numpy as np
import pytest

from biorepro import InputError
from biorepro.data import Hints, SpectraSource
from biorepro.data.folders import _listing

FOUR = ["a.txt", "b.txt", "c.txt", "d.txt"]
CLASSES = ["ill/a.txt", "ill/b.txt", "well/c.txt", "well/d.txt"]
SHEET = "file,label\na,ill\nb,ill\nc,well\nd,well\n"


@pytest.fixture
def make(tmp_path):
    """Write a folder. Each spectrum's first intensity is its place in `names`, from 1."""

    def make(names, others=None, top="data"):
        files = {name: f"100.5,{i}\n200.5,7\n" for i, name in enumerate(names, 1)}
        for name, text in (files | (others or {})).items():
            (tmp_path / top / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / top / name).write_text(text, encoding="utf-8")
        return tmp_path / top

    return make


def read(folder, **hints):
    return SpectraSource.infer(folder, Hints(**hints), folder.parent).read(folder.parent)


def labels(data):
    return [data.classes[i] if i >= 0 else None for i in data.y]


def said(data):
    return "\n".join(map(str, data.notes))


def test_a_packed_sample_sheet_is_found(make):
    folder = make(FOUR)
    (folder / "samples.csv.gz").write_bytes(gzip.compress(SHEET.encode()))
    assert labels(read(folder)) == ["ill", "ill", "well", "well"]


def test_folders_give_classes_and_litter_is_ignored(make):
    litter = ["ill/._a.txt", ".git/x.txt", "__MACOSX/ill/a.txt", "well/Thumbs.db"]
    data = read(make([*CLASSES[::-1], "Unlabelled/e.txt", *litter]))
    assert data.names == ["Unlabelled/e.txt", *CLASSES]
    assert labels(data) == [None, "ill", "ill", "well", "well"]
    assert data.X[:, 0].tolist() == [5, 4, 3, 2, 1]
    assert (data.groups, data.test, data.batches, data.notes) == (None, None, {}, [])


def test_skipped_files_are_named(make):
    data = read(make(CLASSES, {"README.txt": "hello", "ill/plot.pdf": "", "well/e.txt": ""}))
    assert data.names == CLASSES
    assert "1 file (README.txt): in no class's folder" in said(data)
    assert "1 file (ill/plot.pdf): spectra end in" in said(data)
    assert "1 file (well/e.txt): it is empty" in said(data)


@pytest.mark.parametrize(
    ("pattern", "roles"),
    [
        ("{c}/{p}/{i}.txt", ["class", "patient"]),
        ("{c}/{p}/visit{i}/x.txt", ["class", "patient", "auto"]),
        ("{c}/raw/{p}/{i}.txt", ["class", "ignore", "patient"]),
        ("{c}/batch{i}/{p}/x.txt", ["class", "batch", "patient"]),
        ("{c}/{early}/patient_{p}/{i}.txt", ["class", "auto", "patient"]),
        ("patient_{p}/{c}/{i}.txt", ["patient", "class"]),
        ("{c}/{p}_rep{i}.txt", ["class"]),
        ("{c}/x_P{n}_{i}.txt", ["class"]),
    ],
)
def test_a_patients_files_stay_together(make, pattern, roles):
    people = {"Ann": "ill", "Bo": "ill", "Cy": "well", "Di": "well"}
    folder = make(
        pattern.format(c=c, p=p, n=n, i=i, early=n % 2)
        for n, (p, c) in enumerate(people.items())
        for i in (1, 2)
    )
    source, data = SpectraSource.discover(folder, Hints(), folder)
    assert (source.folders, source.read(folder).groups) == (roles, data.groups)
    person = ((data.X[:, 0] - 1) // 2).astype(int)
    assert len(set(data.groups)) == len(set(zip(data.groups, person, strict=True))) == 4
    assert labels(data) == [list(people.values())[i] for i in person]


def test_files_with_one_stem_are_one_patient(make):
    data = read(make(f"{'ab'[p % 2]}/S{p:02}_{i}.txt" for p in range(10) for i in (1, 2)))
    assert data.groups == [name[2:5] for name in data.names]


def test_an_option_for_tables_is_refused(make):
    with pytest.raises(InputError, match="--missing is for tables"):
        read(make(CLASSES), missing=["-1"])


def test_batch_folders_and_numbered_replicates_of_a_class_are_not_patients(make):
    data = read(make(f"{c}/batch{i % 2}/{c}_rep{i}.txt" for c in "ab" for i in range(4)))
    assert data.groups is None
    assert data.batches == {"folder": ["batch0", "batch0", "batch1", "batch1"] * 2}


@pytest.mark.parametrize(
    "cells",
    [
        ["001.txt", "b.1.txt", "C c.txt", "d.txt"],
        ["1", "b.1", "c C", "D"],
        ["./001.txt", r"C:\data\b.1.txt", "data/C c", "d.TXT"],
    ],
)
def test_a_sample_sheet_is_found_and_matched_by_name(make, cells):
    rows = zip(cells, ["ill", "Ill ", "well", ""], "ppqr", "xyxy", strict=True)
    sheet = "Spectrum;Diagnosis;Patient ID;Site\n" + "\n".join(map(";".join, list(rows)[::-1]))
    data = read(make(["001.txt", "b.1.txt", "C c.txt", "d.txt"], {"list.csv": sheet}))
    order = np.argsort(data.X[:, 0])
    assert data.y[order].tolist() == [0, 0, 1, -1]
    assert [data.groups[i] for i in order] == list("ppqr")
    assert [data.batches["Site"][i] for i in order] == list("xyxy")
    assert "list.csv" not in said(data)


def test_a_sheet_of_numbers_is_told_from_the_spectra(make):
    names = [f"{i}.csv" for i in range(1, 7)]
    sheet = "id,y\n" + "".join(f"{i},{i % 2}\n" for i in range(1, 7))
    data = read(
        make(names, {"key.csv": sheet, "3.csv": "mz,i\n100.5,1\n200.5,2\n300,3\n400,4\n5e2,5"})
    )
    assert (data.names, data.y.tolist()) == (names, [1, 0] * 3)


def test_files_missing_from_either_side_are_named(make):
    data = read(make([*FOUR, "e.txt", "unlabeled/f.txt"], {"s.csv": SHEET + "z,ill\na,ill\n"}))
    assert labels(data) == ["ill", "ill", "well", "well", None]
    assert "1 row of s.csv (z): there is no such file" in said(data)
    assert "1 file (e.txt): not in s.csv" in said(data)


def test_a_sheet_may_add_patients_to_class_folders(make):
    sheet = "file,subject,age\na,1,50\nb,1,50\nc,2,60\nd,,70\n"
    data = read(make(CLASSES, {"s.csv": sheet}))
    assert labels(data) == ["ill", "ill", "well", "well"]
    assert data.groups == ["1", "1", "2", "well/d.txt"]
    assert 'column "age"' in said(data)
    assert "(well/d.txt): no patient is given" in said(data)


def test_the_label_tells_files_of_one_name_apart(make):
    sheet = "file,class\n1,well\n1,ill\n"
    assert labels(read(make(["ill/1.txt", "well/1.txt"], {"s.csv": sheet}))) == ["ill", "well"]


def test_hints_name_an_outside_sheet_and_its_columns(make, tmp_path):
    (tmp_path / "s.csv").write_text("f,u,v,w,x\na,1,p,m,A\nb,2,p,m,A\nc,1,q,n,B\nd,3,r,n,B\n")
    hints = Hints(
        sheet=str(tmp_path / "s.csv"), label="U", group="v", batch=["w"], test="x=b", exclude=["3"]
    )
    source = SpectraSource.infer(make(FOUR), hints, tmp_path)
    assert (source.path, source.sheet, source.label) == ("data", "s.csv", "u")
    assert source.files(tmp_path) == [*(tmp_path / "data" / n for n in FOUR), tmp_path / "s.csv"]
    data = source.read(tmp_path)
    assert (labels(data), data.groups) == (["1", "2", "1"], ["p", "p", "q"])
    assert (data.batches, data.test) == ({"w": ["m", "m", "n"]}, [False, False, True])


@pytest.mark.parametrize("top", ["later", "data/later"])
def test_a_second_folder_is_the_test_set(make, top):
    data = read(make(CLASSES), test=str(make(["ill/a.txt"], top=top)))
    assert (data.names, data.classes) == ([*CLASSES, "later/ill/a.txt"], ["ill", "well"])
    assert data.test == [False] * 4 + [True]


def test_a_test_set_without_a_column_is_refused(make):
    with pytest.raises(InputError, match='has no column ""'):
        read(make(FOUR, {"s.csv": SHEET}), test="=ill")


def test_a_test_folder_may_have_its_own_sheet(make):
    later = make(["a.txt", "b.txt"], {"s.csv": "file,label\na,well\nb,ill\n"}, top="later")
    data = read(make(FOUR, {"s.csv": SHEET}), test=str(later))
    assert labels(data)[4:] == ["well", "ill"]


def test_wrapping_and_train_and_test_folders_are_not_classes(make):
    data = read(make(f"zip/{part}/{name}" for part in ("TRAIN", "test") for name in CLASSES))
    assert (data.classes, data.test) == (["ill", "well"], [False] * 4 + [True] * 4)


@pytest.mark.parametrize(
    ("names", "others", "hints", "message"),
    [
        (FOUR, {}, {"label_pattern": "(z)"}, "finds no class"),
        ([], {"a.pdf": ""}, {}, "holds no spectra"),
        (CLASSES, {}, {"label": "y"}, "no sample sheet"),
        (CLASSES, {}, {"test": "split=1"}, "must be a second folder"),
        (CLASSES, {}, {"exclude": ["ill", "well"]}, "every class is excluded"),
        (
            CLASSES,
            {"qc/x.txt": "1,0\n"},
            {},
            '0 of the 1 files of class "qc".*every intensity is zero',
        ),
        ([], {"a/1.txt": "", "b/1.txt": ""}, {}, "no file can be used. a/1.txt: it is empty"),
        (["train/a/1.txt", "val/a/1.txt"], {}, {}, "which are not classes"),
        (FOUR, {"s.csv": SHEET, "t.csv": SHEET}, {}, "several sample sheets: s.csv, t.csv"),
        (FOUR, {"s.csv": SHEET + "a,well\n"}, {}, "rows 2 and 6 both name a.txt"),
        (FOUR, {"s.csv": SHEET}, {"label": "lable"}, 'Did you mean "label"'),
        (FOUR, {"s.csv": SHEET}, {"label": "label", "test": "label=sick"}, 'never holds "sick"'),
        (FOUR, {"s.csv": "file,u,v\na,1,2\nb,2,1\n"}, {}, 'Give --label, of "u", "v"'),
        (FOUR, {"s.csv": "file,u\nx,1\ny,2\n"}, {"sheet": "s.csv"}, "no column of file names"),
        (CLASSES, {"samples.csv": 'file,patient\n"a,1\nb,1\n'}, {}, "quotation mark"),
        ([*FOUR, "a.csv"], {"s.tsv": SHEET}, {}, '"a" could be a.csv, a.txt'),
    ],
)
def test_a_folder_that_cannot_be_read_says_why(make, names, others, hints, message):
    with pytest.raises(InputError, match=message):
        read(make(names, others), **hints)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"folders": ["clas"]}, 'Did you mean "class"'),
        ({"sheet": "data/s.csv"}, "Set `file`"),
        ({"sheet": "data/s.csv", "file": "label"}, "names none of the files"),
        ({"group": "patient"}, "no sample sheet"),
        ({"label": "class"}, "`sheet` must be set"),
        ({"patient_pattern": "P1"}, "brackets around the patient"),
        ({"test": "data"}, "must be a second folder"),
        ({"path": "gone"}, "cannot be read as a folder"),
    ],
)
def test_a_wrong_study_file_says_why(make, tmp_path, keys, message):
    make(CLASSES, {"s.csv": SHEET})
    with pytest.raises(InputError, match=message):
        SpectraSource(**{"path": "data"} | keys).read(tmp_path)


def test_too_many_files_and_link_loops_are_refused(make, monkeypatch):
    folder = make(CLASSES)
    (folder / "well/loop").symlink_to(folder)
    with pytest.raises(InputError, match="second way into"):
        read(folder)
    monkeypatch.setattr(_listing, "MAX_FILES", 3)
    with pytest.raises(InputError, match="limit of 3 files"):
        read(folder)


def test_new_samples_keep_their_places(make, tmp_path):
    layout, source = read(make(CLASSES)).layout, SpectraSource(path="data")
    folder = make(FOUR, {"b.txt": "", "s.csv": SHEET}, top="new")
    new = source.read_new(folder, layout)
    assert (new.names, new.unreadable) == (FOUR, {1: "it is empty"})
    np.testing.assert_array_equal(new.X[:, 0], [1, np.nan, 3, 4])
    assert source.read_new(folder / "c.txt", layout).X.tolist() == [[3, 7]]
    with pytest.raises(InputError, match="no file or folder"):
        source.read_new(tmp_path / "gone", layout)


def test_only_a_folder_of_spectra_is_accepted(make):
    assert SpectraSource.accepts(make(CLASSES))
    assert not SpectraSource.accepts(make(CLASSES) / CLASSES[0])
    assert not SpectraSource.accepts(make(["s.csv"], {"a.png": "", "b.png": ""}, top="images"))
    assert not SpectraSource.accepts(make([], {"s.csv": SHEET}, top="tables"))


def test_a_folder_needs_no_classes_to_be_read(make):
    data = read(make(FOUR))
    assert (labels(data), data.classes) == ([None] * 4, [])
    assert "no class is given" in said(data)


def test_names_may_give_the_class_and_the_patient(make):
    names = [f"{c}{p}x{i}.txt" for c in ("PD", "HC") for p in (1, 2) for i in (1, 2)]
    hints = {"label_pattern": "^[A-Z]+", "patient_pattern": "(.+)x", "class_names": {"HC": "well"}}
    data = read(make(names), **hints)
    assert (data.class_counts, len(set(data.groups))) == ({"PD": 4, "well": 4}, 4)


@pytest.fixture
def simulate(make):
    """Write spectra that are alike where their keys are equal."""

    def simulate(keys_by_name, others=None):
        rng, centres, files = np.random.default_rng(0), {}, {}
        for name, key in keys_by_name.items():
            values = centres.setdefault(key, rng.normal(20, size=20)) + rng.normal(0, 0.4, 20)
            files[name] = "".join(f"{100.5 + j},{value:.3f}\n" for j, value in enumerate(values))
        return make([], files | (others or {}))

    return simulate


@pytest.mark.parametrize(
    "form", ["{c}/rep{i}/S{p}.txt", "{c}/{serial}.txt", "{c}/day{i}-{p}.txt", "{c}/{p}/{i}.txt"]
)
def test_the_values_show_which_files_are_one_patient(simulate, form):
    keys = {
        form.format(c="ab"[p // 10], p=p, i=i, serial=3 * p + i): p
        for p in range(20)
        for i in (1, 2, 3)
    }
    folder = simulate(keys)
    source, data = SpectraSource.discover(folder, Hints(), folder)
    assert len(set(data.groups)) == len({*zip(data.groups, map(keys.get, data.names), strict=True)})
    assert (len(set(data.groups)), data.questions) == (20, [])
    assert source.read(folder).groups == data.groups


def test_a_few_large_folders_are_no_patients_unless_their_files_are_alike(simulate):
    names = [
        f"{'ab'[g // 2]}/Group {'ABCD'[g]}/S{g}{i:02}.txt" for g in range(4) for i in range(15)
    ]
    data = read(simulate({name: name for name in names}))
    assert (data.groups, data.questions) == (None, [])

    folder = simulate({name: name.split("/")[1] for name in names})
    assert '--group "folder 2"' in str(read(folder).questions[0])
    for answer, n_groups in ({"group": "folder 2"}, 4), ({"batch": ["folder 2"]}, 0):
        data = read(folder, **answer)
        assert (len(set(data.groups or [])), data.questions) == (n_groups, [])


def test_a_sheets_columns_are_weighed_as_a_tables_are(simulate):
    order = np.random.default_rng(0).permutation(60)
    rows = [f"f{k},{'ab'[i // 30]},{1 + i // 3 % 10},{k / 2},{k % 2}" for i, k in enumerate(order)]
    sheet = "\n".join(["file,class,BioRep,old,sex", *sorted(rows)])
    folder = simulate({f"f{k}.txt": i // 3 for i, k in enumerate(order)}, {"s.csv": sheet})
    data = read(folder, compare=["old"], subgroup=["sex"])
    assert data.compare["old"] == [int(name[1:-4]) / 2 for name in data.names]
    assert set(data.subgroups["sex"]) == {"0", "1"}
    assert "BioRep" in data.grouping


def test_another_cohort_is_read_with_its_own_layout_of_folders(make):
    folder = make([*CLASSES, "qc/e.txt"])
    hints = Hints(exclude=["qc"], class_names={"ill": "cancer"})
    source, data = SpectraSource.discover(folder, hints, folder)
    sheet = "file,label,patient\na,ill,p\nb,ill,p\nc,well,q\nd,well,r\n"
    other = source.read_cohort(make(FOUR, {"s.csv": sheet}, top="other"), data.layout, Hints())
    assert (other.class_counts, other.groups) == ({"cancer": 2, "well": 2}, list("ppqr"))


@pytest.mark.parametrize(
    ("names", "others", "patients"),
    [
        (["Ann/1.txt", "Ann/2.txt", "Bo/1.txt"], {}, ["Ann", "Ann", "Bo"]),
        (["x/Ann/1.txt", "x/Ann/2.txt", "x/Bo/1.txt"], {}, ["x/Ann", "x/Ann", "x/Bo"]),
        (FOUR[:3], {"s.csv": "file,patient\na,7\nb,7\n"}, ["7", "7", "c.txt"]),
        (FOUR[:3], {}, FOUR[:3]),
    ],
)
def test_new_files_get_their_patients(make, names, others, patients):
    layout, source = read(make(CLASSES)).layout, SpectraSource(path="data")
    assert source.patients_of(source.read_new(make(names, others, top="new"), layout)) == patients


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "label", "n_patients"),
    [("isolates_csv.zip", "Isolate", 100), ("vinchucas_bruker.zip/Datos", None, 20)],
)
def test_published_spectra_give_their_patients(mirror, path, label, n_patients):
    _, data = SpectraSource.discover(mirror / "spectra" / path, Hints(label=label), mirror)
    assert (len(set(data.groups)), data.questions) == (n_patients, [])
