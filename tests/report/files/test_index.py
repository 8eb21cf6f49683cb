import json
import shutil
import subprocess
import sys

from biorepro.report import write_index


def test_the_index_links_each_report_with_its_headline(reports, tmp_path):
    shutil.copytree(reports / "stages", tmp_path / "my study #1")
    (tmp_path / "unfinished").mkdir()
    write_index(tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    metrics = json.loads((reports / "stages/metrics.json").read_text())
    assert 'href="./my%20study%20%231/index.html">Breast biomarkers (simulated data)<' in page
    assert f"Auto<b>{metrics['auto']['accuracy']:.1%}<" in page
    assert "unfinished" not in page


def test_the_light_entry_points_import_no_numpy(tmp_path):
    code = (
        "import sys, pathlib; from biorepro.report import confusion_svg, write_csv, write_index;"
        "write_index(pathlib.Path('new')); confusion_svg('ab', [[1, 0], [0, 1]], 't');"
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert "No study has a report yet" in (tmp_path / "new/index.html").read_text(encoding="utf-8")
