import csv

import numpy as np

import biorepro

MZ = np.linspace(1000, 2000, 600)
CENTRES = np.array([1100, 1230, 1400, 1520, 1710, 1850])


def test_the_report_names_the_peak_that_tells_the_classes_apart(tmp_path):
    rng = np.random.default_rng(0)
    shapes = np.exp(-0.5 * ((MZ - CENTRES[:, None]) / 4) ** 2)
    for i in range(16):
        heights = rng.uniform(90, 110, len(CENTRES))
        heights[2] *= (1, 2)[i % 2]
        path = tmp_path / "in" / ("healthy", "ill")[i % 2] / f"{i}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(
            path, np.column_stack([MZ, rng.normal(10, 0.5, len(MZ)) + heights @ shapes]), fmt="%.3f"
        )
    biorepro.analyse(tmp_path / "in").save(out := tmp_path / "out")

    with (out / "peaks.csv").open(encoding="utf-8-sig") as stream:
        rows = [row for row in csv.DictReader(stream) if float(row["mean_ill"]) > 1]
    np.testing.assert_allclose([float(row["mz"]) for row in rows], CENTRES, atol=0.5)
    marker = rows[2]
    assert float(marker["auc"]) == 1
    assert float(marker["mean_ill"]) > 1.2 * float(marker["mean_healthy"])
    assert f">{marker['mz']}<" in (out / "figures/spectra.svg").read_text(encoding="utf-8")
    for name in ("before", "after"):
        assert "mean of all 16" in (out / f"figures/spectra_{name}.svg").read_text(encoding="utf-8")
