import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biorepro import InputError, load_model
from biorepro.model import _archive
from biorepro.study import Catalogue, Options, build_bundled, final_order, fit_model, new_study

STORED = Path(__file__).with_name("stored")
NEW = pd.DataFrame({"a": [0.1, 2, np.nan], "b": [0.2, -1, 1.1], "type": list("xzy")})
EXPORTED = [
    *("auto", "panel", "naive_bayes", "bayes_net", "logistic", "multinomial_nb", "complement_nb"),
    *("smo", "c45", "decision_stump", "one_r", "two_stage", "two_stage_cfs"),
]


def rings(n=61, n_noise=0):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(n, 2 + n_noise))).rename(columns={0: "a", 1: "b"})
    far = np.hypot(table["a"], table["b"]) + table["a"] / 2 > 1.1
    return table.assign(type=rng.choice(list("xyz"), n), dx=np.where(far, "cancer", "healthy"))


def fit(method, table, **options):
    study, dataset = new_study(table, Options(label="dx", **options), "rings", Path())
    return fit_model(study, dataset, final_order(Catalogue(), study, method, 0), build_bundled)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "rings.model"
    fit("auto", rings()).save(path)
    return path


def members_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("method", EXPORTED)
def test_a_saved_model_predicts_as_before_and_names_no_module(method, tmp_path):
    model = fit(method, rings())
    model.save(tmp_path / "file")
    pd.testing.assert_frame_equal(load_model(tmp_path / "file").predict(NEW), model.predict(NEW))
    members = members_of((tmp_path / "file").read_bytes())
    assert {Path(name).suffix for name in members} == {".json", ".npy"}
    assert b"biorepro." not in members["model.json"] + members["about.json"]


@pytest.mark.parametrize("method", ["auto", "panel", "logistic", "smo"])
@pytest.mark.parametrize("n_noise", [4, 100])
def test_a_model_file_holds_no_patients_row(method, n_noise):
    table = rings(n_noise=n_noise)
    members = members_of(fit(method, table).to_bytes())
    arrays = [np.load(io.BytesIO(v)) for name, v in members.items() if name.endswith(".npy")]
    assert not [array.shape for array in arrays if array.ndim > 1 and len(table) in array.shape]
    stored = np.concatenate([array.ravel().astype(float) for array in arrays])
    assert np.isin(table.select_dtypes("number"), stored).mean(axis=1).max() < 0.5


@pytest.mark.parametrize(
    ("method", "reason"), [("knn", "patients' own rows"), ("random_forest", "no place for")]
)
def test_a_model_that_cannot_be_saved_says_why_and_still_predicts(method, reason, tmp_path):
    model = fit(method, rings())
    with pytest.raises(InputError, match=reason):
        model.save(tmp_path / "file")
    assert len(set(model.predict(NEW)["model"])) == 1
    assert not list(tmp_path.iterdir())


def test_a_model_names_no_folder_of_its_computer(tmp_path):
    for name, rows in (("train.csv", slice(40)), ("test.csv", slice(40, None))):
        rings()[rows].to_csv(tmp_path / name, index=False)
    model = fit("naive_bayes", tmp_path / "train.csv", test=str(tmp_path / "test.csv"))
    assert tmp_path.name.encode() not in model.to_bytes()


def test_equal_models_give_equal_bytes_and_no_file_is_replaced(saved):
    fit("auto", rings()).save(saved)
    with pytest.raises(InputError, match="never replaced"):
        fit("auto", rings(n=50)).save(saved)


def test_format_1_gives_the_probabilities_of_its_release_and_keeps_its_rows_at_home(tmp_path):
    model = load_model(STORED / "format1_kernel.skops")
    expected = [0.044483, 0.993852, 0.429255]
    assert list(model.predict(NEW)["p_cancer"]) == pytest.approx(expected, abs=1e-6)
    with pytest.raises(InputError, match="patients' own rows"):
        model.save(tmp_path / "file")
    with pytest.raises(InputError, match="too old"):
        model.predict(NEW, explain=True)


@pytest.mark.parametrize("method", EXPORTED)
def test_stored_models_of_format_2_predict_as_they_did(method, tmp_path):
    with zipfile.ZipFile(STORED / "format2.zip") as archive:
        expected = json.loads(archive.read("p_cancer.json"))[method]
        model = load_model(archive.extract(f"{method}.model", tmp_path))
    assert list(model.predict(NEW)["p_cancer"]) == pytest.approx(expected, abs=1e-9)


def test_a_newer_or_oversized_file_is_refused(saved, tmp_path, monkeypatch):
    members = members_of(saved.read_bytes())
    (tmp_path / "new").write_bytes(_archive.pack(members | {"about.json": b'{"format_version":3}'}))
    with pytest.raises(InputError, match="has format 3"):
        load_model(tmp_path / "new")
    with zipfile.ZipFile(tmp_path / "bomb", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("about.json", bytes(2_000_000))
    monkeypatch.setattr(_archive, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="over the limit"):
        load_model(tmp_path / "bomb")


@pytest.mark.parametrize("change", ["type", "pickle", "header"])
def test_a_file_that_names_code_or_overstates_an_array_is_refused(saved, tmp_path, change):
    members, array = members_of(saved.read_bytes()), io.BytesIO()
    about = json.loads(members.pop("about.json"))
    if change == "type":
        members["model.json"] = members["model.json"].replace(b'"Predictor"', b'"os.system"')
    elif change == "pickle":
        np.save(array, np.array([print], dtype=object))
    else:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(array, header)
    members["arrays/0.npy"] = array.getvalue() or members["arrays/0.npy"]
    about["hash"] = _archive.digest_of(members)
    (tmp_path / "file").write_bytes(_archive.pack(members | {"about.json": json.dumps(about)}))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "file")


@settings(max_examples=150)
@given(st.floats(0, 1), st.binary(max_size=8), st.integers(0, 8))
def test_any_damage_is_refused_or_changes_no_prediction(saved, where, junk, n_lost):
    content = saved.read_bytes()
    start, damaged = int(where * len(content)), saved.with_name("damaged")
    damaged.write_bytes(content[:start] + junk + content[start + n_lost :])
    try:
        model = load_model(damaged)
    except InputError:
        return
    assert model.to_bytes() == content


def test_predicting_from_a_file_needs_no_workspace_and_no_slow_library(saved, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    code = (
        "import sys; from biorepro.workflow.cli._main import main;"
        f"assert main(['predict', {str(saved)!r}, 'new.csv']) == 0;"
        "assert not {'sklearn', 'numba', 'hydra', 'mlflow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    expected = load_model(saved).predict(NEW)["p_cancer"]
    found = pd.read_csv(tmp_path / "predictions.csv")["p_cancer"]
    assert list(found) == pytest.approx(list(expected), abs=1e-6)
