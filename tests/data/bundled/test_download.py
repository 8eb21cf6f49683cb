import csv
import gzip
import hashlib
import io
import os
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from biorepro import InputError
from biorepro.data import download
from biorepro.data.bundled import _download, _http

FILES = {"a/one.txt": b"hello\n", "two.txt": b"second" * 100}
IMAGES = {"images/TEST/A/1.jpeg": b"one", "images/TRAIN/B/2.jpeg": b"two"}
SAMPLES = b"file,label,cell,split\nimages/TEST/A/1.jpeg,A,7,TEST\nimages/TRAIN/B/2.jpeg,B,8,TRAIN\n"


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def zipped(files, top=""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(top + name, data)
    return buffer.getvalue()


def content(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:]
        self.server.asked.append(name)
        fault = (self.server.faults.get(name) or [None]).pop(0)
        if isinstance(fault, int):
            return self.send_error(fault)
        if isinstance(fault, dict):
            self.send_response(429)
            self.send_header("Retry-After", fault["wait"])
            return self.end_headers()
        data = fault if isinstance(fault, bytes) else self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[:3] if fault == "cut" or callable(fault) else data)
        if callable(fault):
            fault()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server, and pinned sources that all point at it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.faults = [], {}
    server.files = FILES | {"cells.zip": zipped(IMAGES | {"../../out.txt": b"x"}, "repo-1/")}
    url = f"http://127.0.0.1:{server.server_port}"
    (pins := tmp_path / "pins").mkdir()
    (pins / "sources.tsv").write_text(
        "dataset\tfile\tchecksum\turl\n"
        # What `echo hello | git hash-object --stdin` prints.
        f"tiny\ta/one.txt\tgit-blob-sha1:ce013625030ba8dba906f756967f9e9ca394464a\t{url}/a/one.txt\n"
        f"tiny\ttwo.txt\tsha256:{sha256(FILES['two.txt'])}\t{url}/two.txt\n"
    )
    groups = b"split,label,file,original,cell\nTRAIN,B,2.jpeg,9,8\nTEST,A,1.jpeg,7,7\n"
    (pins / "blood_cell_groups.csv.gz").write_bytes(gzip.compress(groups))
    listing = "".join(f"{sha256(data)}  {name}\n" for name, data in IMAGES.items())
    monkeypatch.setattr(_download, "RESOURCES", pins)
    (pins / "archives.tsv").write_text(
        "dataset\tlisting\tpath\tsheet\tdigest\turl\n"
        "blood_cells\tblood_cell_groups.csv.gz\timages/{split}/{label}/{file}\tlabel,cell,split\t"
        f"{sha256(listing.encode())}\t{url}/cells.zip\n"
    )
    monkeypatch.setattr(_http, "PAUSES", (0, 0))
    monkeypatch.delenv("BIOREPRO_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "raw" / "set"


def test_a_rerun_fetches_only_what_is_damaged(server, folder):
    digest = download("tiny", folder)
    assert download("tiny", folder) == digest
    (folder / "two.txt").write_text("edited")
    assert download("tiny", folder) == digest
    assert content(folder) == FILES
    assert server.asked == ["a/one.txt", "two.txt", "two.txt"]


def test_passing_faults_are_retried(server, folder):
    server.faults["two.txt"] = [503, "cut"]
    download("tiny", folder)
    assert content(folder) == FILES


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("date", 60), ("soon", 0)])
def test_a_retry_waits_as_long_as_the_server_asks(server, folder, monkeypatch, header, seconds):
    pauses = []
    monkeypatch.setattr(_http, "time", SimpleNamespace(sleep=pauses.append))
    wait = formatdate(time.time() + 60, usegmt=True) if header == "date" else header
    server.faults["two.txt"] = [{"wait": wait}]
    download("tiny", folder)
    assert pauses == [pytest.approx(seconds, rel=0.5)]


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([404], "answered 404"),
        ([{"wait": "3600"}], "wait at least 60 minutes"),
        (["cut"] * 3, "cut off"),
        ([b"other"], "wrong checksum"),
    ],
)
def test_a_failure_leaves_no_folder_and_keeps_verified_files(server, folder, faults, message):
    server.faults["two.txt"] = faults
    with pytest.raises(InputError, match=message):
        download("tiny", folder)
    assert not folder.exists()
    download("tiny", folder)
    assert content(folder) == FILES
    assert server.asked.count("a/one.txt") == 1


def test_a_missing_network_names_the_mirror(server, folder):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"no connection.\n.*BIOREPRO_MIRROR"):
        download("tiny", folder)


def test_a_killed_download_goes_on(server, folder):
    code = (
        "import sys, pathlib; from biorepro.data.bundled import _download as d\n"
        "d.RESOURCES = pathlib.Path(sys.argv[1]); d.download('tiny', sys.argv[2])"
    )
    server.faults["two.txt"] = [lambda: child.kill()]
    child = subprocess.Popen([sys.executable, "-c", code, _download.RESOURCES, folder])
    assert child.wait() != 0
    assert not folder.exists()
    download("tiny", folder)
    assert content(folder) == FILES
    assert server.asked == ["a/one.txt", "two.txt", "two.txt"]


def test_two_downloads_at_once_fetch_each_file_once(server, folder):
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(download, ["tiny"] * 2, [folder] * 2))) == 1
    assert server.asked == list(FILES)


def test_only_the_listed_images_leave_an_archive(server, folder, tmp_path):
    download("blood_cells", folder)
    assert content(folder) == IMAGES | {"samples.csv": SAMPLES}
    assert not list(tmp_path.rglob("out.txt"))
    (folder / "samples.csv").unlink()
    download("blood_cells", folder)
    assert (folder / "samples.csv").read_bytes() == SAMPLES
    assert server.asked == ["cells.zip"]


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (zipped(IMAGES)[:-30], "cannot be unpacked"),
        (zipped({"images/TEST/A/1.jpeg": b"one"}), "lacks images/TRAIN/B/2.jpeg"),
        (zipped(dict.fromkeys(IMAGES, b"other")), "wrong checksum"),
        (b"0" * 1001, "far larger"),
    ],
    ids=range(4),
)
def test_a_bad_archive_leaves_no_folder(server, folder, monkeypatch, archive, message):
    monkeypatch.setattr(_http, "MAX_BYTES", 1000)
    server.faults["cells.zip"] = [archive]
    with pytest.raises(InputError, match=message):
        download("blood_cells", folder)
    assert not folder.exists()
    download("blood_cells", folder)
    assert content(folder) == IMAGES | {"samples.csv": SAMPLES}


@pytest.mark.parametrize(("name", "files"), [("tiny", FILES), ("blood_cells", IMAGES)])
def test_a_mirror_gives_the_same_and_replaces_the_network(
    server, tmp_path, monkeypatch, name, files
):
    digest, mirror = download(name, tmp_path / "net"), tmp_path / "mirror"
    server.asked.clear()
    monkeypatch.setenv("BIOREPRO_MIRROR", str(mirror))
    with pytest.raises(InputError, match=f"no folder {name} and no {name}.zip"):
        download(name, tmp_path / "zip")
    (mirror / name).mkdir(parents=True)
    with pytest.raises(InputError, match="lacks"):
        download(name, tmp_path / "dir")
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(mirror / name)
    assert download(name, tmp_path / "dir") == digest
    (mirror / name).rename(mirror / "other")
    (mirror / f"{name}.zip").write_bytes(zipped(files))
    assert download(name, tmp_path / "zip") == digest
    assert content(tmp_path / "zip") == content(tmp_path / "dir") == content(tmp_path / "net")
    assert server.asked == []


def test_a_users_files_are_never_touched(server, folder):
    folder.mkdir(parents=True)
    (folder / "mine.txt").write_bytes(b"precious")
    with pytest.raises(InputError, match=r"not tiny's: mine\.txt"):
        download("tiny", folder)
    assert content(folder) == {"mine.txt": b"precious"}


def test_a_full_disk_is_a_plain_error(server, folder, monkeypatch):
    def full(*_):
        raise OSError(28, os.strerror(28))

    monkeypatch.setattr(_http, "write_chunks", full)
    with pytest.raises(InputError, match="No space left"):
        download("tiny", folder)
    assert not folder.exists()


def test_an_unknown_name_gets_a_suggestion(server, folder):
    with pytest.raises(InputError, match='Did you mean "blood_cells"'):
        download("bloodcells", folder)


@pytest.mark.slow
def test_the_real_blood_cells_match_their_pins(mirror, folder):
    download("blood_cells", folder)
    rows = list(csv.DictReader(io.StringIO((folder / "samples.csv").read_text())))
    assert (len(rows), len({row["cell"] for row in rows})) == (12_515, 343)
    assert sum(row["split"] == "TEST" for row in rows) == 2487
    assert all((folder / row["file"]).is_file() for row in rows)
