import pytest

from biorepro.data.folders._roles import infer_roles, level_fact, new_patient_folders
from biorepro.data.folders._sample_sheet import FileIndex


def bruker(*folders):
    return [f"{folder}/{shot}/1SLin/fid" for folder in folders for shot in (1, 2)]


def test_a_bruker_sample_is_the_patient():
    names = bruker("ill/Ann/0_A1", "ill/Bo/0_A2", "well/Cy/0_A1", "well/Di/0_A2")
    assert infer_roles(names) == ["class", "patient", "ignore", "ignore", "ignore"]
    assert new_patient_folders(bruker("Ed/0_A1", "Ed/0_A2"), []) == ["Ed"] * 4


def test_with_no_sample_a_spot_is_the_patient_and_belongs_to_its_class():
    names = bruker("ill/0_A1", "ill/0_A2", "well/0_A1")
    roles = infer_roles(names)
    assert roles[:2] == ["class", "patient"]
    assert level_fact("folder 2", names, roles, [1]).n_levels == 3


def test_a_sheet_may_name_a_bruker_samples_folder():
    index = FileIndex(bruker("run/Ann/0_A1", "run/Ann/0_A2", "run/Bo/0_A3"))
    [found] = index.find("ann")
    assert index.files_of(found) == bruker("run/Ann/0_A1", "run/Ann/0_A2")


@pytest.mark.parametrize("top", ["P0{}", "patient_{}"])
def test_patients_may_lie_above_the_classes(top):
    names = [f"{top.format(p)}/{cell}/1.png" for p in (1, 2) for cell in ("lymphocyte", "monocyte")]
    assert infer_roles(names) == ["patient", "class"]
