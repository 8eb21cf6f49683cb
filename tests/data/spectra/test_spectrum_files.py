import base64
import socket
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.data.spectra.formats import _files as _spectrum_files
from biorepro.data.spectra.formats import _text
from biorepro.data.spectra.formats._decimals import parse_decimals
from biorepro.data.spectra.formats._files import read_spectrum
from biorepro.data.spectra.formats._recording import UnreadableError

CLEAN = [[1000.5, 2000.25, 3000.0], [10.0, -0.5, 30.0]]


@pytest.fixture(params=[0, 10**6], ids=["long", "short"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(_text, "LONG", request.param)

    def read(content, name="s.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        spectrum, remarks, _ = read_spectrum(tmp_path / name)
        return np.array(spectrum).tolist(), remarks

    return read


@pytest.mark.parametrize(
    "content",
    [
        "1000.5\t10\n2000.25\t-0.5\n3000\t30",
        "M/Z,Intensity\r\n1000.5,10\r\n2000.25,-5e-001\r\n3000,30\r\n\r\n",
        "1000.5,10\r2000.25,-0.5\r3000,30\r",
        "\ufeff1000.5, 10\n2000.25, -.5\n+3000, 30\n",
        "Masse;Intensität\n1000,5;10\n2000,25;-0,5\n3000;30\n;\n".encode("cp1252"),
        "m/z\tcounts\r\n1000,5\t10\r\n2000,25\t-0,5\r\n3000\t30\r\n".encode("utf-16"),
        "# Sample 12, 2020\n3\n\n  1000.5   10\n 2000.25 -0.5\n# gap\n\n3000\t30\nEND. Bye, 1\n",
        "1000,5 10\n2000,25 -0,5\n3000 30\n",
        '"mz","i"\n"1000,5","10"\n"2000,25","-0,5"\n"3000","30"\n',
        '"1000.5","10"\n"2000.25","-0.5"\n"3000","30"\n',
        '"","mass","intensity"\n"1",1000.5,10\n"2",2000.25,-0.5\n"3",3000,30\n',
        ",mz,intensity\n0,1000.5,10\n1,2000.25,-0.5\n2,3000,30\n",
        "Intensity|m/z\n10|1000.5\n-0.5|2000.25\n30|3000\n",
        "1000.5,10,\n2000.25,-0.5,\n3000,30,\n",
        "3000\t\t30\n1000.5\t\t10\n2000.25\t\t-0.5\n",
        "".join(f"{x:.18e} {y:.18e}\n" for x, y in zip(*CLEAN, strict=True)),
    ],
)
def test_every_spelling_gives_the_same_spectrum(read, content):
    assert read(content) == (CLEAN, [])


def test_a_repeated_mz_is_averaged_and_said(read):
    spectrum, remarks = read("2,1\n1,5\n2,2\n")
    assert spectrum == [[1, 2], [5, 1.5]]
    assert "averaged" in remarks[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "it is empty"),
        ("mz,intensity\n", "no lines of two numbers"),
        (bytes(range(256)), "no lines of two numbers"),
        ("1,0\n2,0\n", "every intensity is zero"),
        ("1,nan\n2,3\n", "missing or infinite"),
        ("mz,i\n1,2\n2,oops\n3,4\n", "line 3 is not 2 numbers: '2,oops'"),
        ("mz,i\n1,\n2,3\n", "line 2 is not 2 numbers"),
        ("1\t2\n3\t4\n5", "line 3 is not 2 numbers"),
        ("1,000\t2\n999.5\t1\n", "mix points and commas"),
        ("1000,5,10,2\n", "it has 4 columns"),
    ],
)
def test_a_bad_file_says_why(read, content, message):
    with pytest.raises(UnreadableError, match=message):
        read(content)


@pytest.mark.parametrize("line", ["999.5 1O", "999.5", "x99.5,10", ",10", "999 overflow"])
def test_a_damaged_first_line_is_never_dropped_in_silence(read, line):
    mark = "," if "," in line else " "
    spectrum, remarks = read(f"{line}\n1000.5{mark}10\n2000.25{mark}-0.5\n3000{mark}30\n")
    assert spectrum == CLEAN
    assert "looks like a damaged one" in remarks[0]


def test_arrow_holds_none_of_pythons_memory(monkeypatch):
    """Its threads would need Python to let go of it, and abort a process that is closing."""
    from pyarrow import csv

    held, read_csv = [], csv.read_csv
    monkeypatch.setattr(csv, "read_csv", lambda *args: held.append(args[0]) or read_csv(*args))
    body = memoryview(b"1,2\n3,4\n")
    before = sys.getrefcount(body)
    _text._parse_regular(body, b",", False, 2, False)
    assert (len(held), sys.getrefcount(body)) == (1, before)


@given(st.binary(max_size=60) | st.text('019.,;e- \t\n"#m', max_size=60).map(str.encode))
def test_any_bytes_give_a_spectrum_or_a_reason(data):
    try:
        [(mz, intensity)] = _text.read_text(data, threads=False).scans
    except UnreadableError as error:
        assert str(error)
    else:
        assert len(mz) == len(intensity) > 0


def test_a_huge_or_absent_file_says_why(read, monkeypatch, tmp_path):
    monkeypatch.setattr(_spectrum_files, "MAX_BYTES", 3)
    with pytest.raises(UnreadableError, match="over the limit"):
        read("1,2\n")
    with pytest.raises(UnreadableError, match="cannot be opened"):
        read_spectrum(tmp_path / "gone.txt")


CELLS = st.from_regex(r"-?[0-9]{1,7}(\.[0-9]{0,8})?", fullmatch=True)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1))
def test_plain_decimals_are_parsed_exactly(rows):
    text = "\r\n".join(map("\t".join, rows)).encode()
    parsed = parse_decimals(memoryview(text), b"\t", b".")
    assert parsed.T.tolist() == [[float(x), float(y)] for x, y in rows]


@pytest.mark.parametrize(
    "text", [b"1,2,3", b"1,", b"1", b"1-2,3", b"--1,2", b"1.2.3,4", b"1\r2,3", b"1," + b"1" * 16]
)
def test_other_numbers_are_left_to_the_general_parser(text):
    assert parse_decimals(memoryview(text), b",", b".") is None


def mzml(*scans, compress=True, bits=64, grouped=False):
    """Write scans of (level, mz, intensity), or of these and "positive" or "negative"."""
    groups = {}

    def param(accession, name, value=""):
        return f'<cvParam cvRef="MS" accession="MS:{accession}" name="{name}" value="{value}"/>'

    def array(values, kind):
        data = np.array(values, f"<f{bits // 8}").tobytes()
        text = base64.b64encode(zlib.compress(data) if compress else data).decode()
        packing = (1000574, "zlib compression") if compress else (1000576, "no compression")
        size = param(1000523 if bits == 64 else 1000521, f"{bits}-bit float")
        params = size + param(*packing) + param(*kind)
        if grouped:
            groups[kind[0]] = (
                f'<referenceableParamGroup id="g{kind[0]}">{params}</referenceableParamGroup>'
            )
            params = f'<referenceableParamGroupRef ref="g{kind[0]}"/>'
        return f"<binaryDataArray>{params}<binary>{text}</binary></binaryDataArray>\n"

    spectra = "".join(
        f'<spectrum index="{i}" id="scan={i + 1}" defaultArrayLength="{len(mz)}">'
        + "".join(param(1000130 - (sign == "negative"), f"{sign} scan") for sign in signs)
        + f"{param(1000511, 'ms level', level)}<binaryDataArrayList count='2'>"
        f"{array(mz, (1000514, 'm/z array'))}{array(intensity, (1000515, 'intensity array'))}"
        "</binaryDataArrayList></spectrum>\n"
        for i, (level, mz, intensity, *signs) in enumerate(scans)
    )
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        '<mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">\n'
        '<cvList count="1"><cv id="MS" version="9.9.9"/></cvList>\n'
        f"<referenceableParamGroupList>{''.join(groups.values())}</referenceableParamGroupList>"
        '<instrumentConfigurationList count="1"><instrumentConfiguration id="i">'
        f"{param(1001534, 'flex series')}</instrumentConfiguration></instrumentConfigurationList>"
        '<run id="r" startTimeStamp="2024-05-23T10:00:00">'
        f'<spectrumList count="{len(scans)}">\n{spectra}</spectrumList></run></mzML>\n'
    )


def mzxml(mz, intensity, level=1):
    peaks = base64.b64encode(np.array([mz, intensity], ">f4").T.tobytes()).decode()
    return (
        '<mzXML xmlns="http://sashimi.sourceforge.net/schema_revision/mzXML_2.1"><msRun>'
        f'<scan num="1" polarity="+" msLevel="{level}" peaksCount="{len(mz)}">'
        f'<peaks precision="32" byteOrder="network">{peaks}</peaks></scan></msRun></mzXML>'
    )


class TestMzML:
    @pytest.fixture(autouse=True)
    def _no_vocabulary_is_downloaded(self, monkeypatch):
        monkeypatch.setattr(socket, "getaddrinfo", lambda *_: pytest.fail("a download"))

    @pytest.mark.parametrize(("compress", "bits"), [(True, 64), (False, 32)])
    def test_it_gives_the_same_spectrum_in_silence(self, read, compress, bits, capfd, caplog):
        assert read(mzml((1, *CLEAN), compress=compress, bits=bits), "s.mzML") == (CLEAN, [])
        assert (*capfd.readouterr(), caplog.text) == ("", "", "")

    def test_arrays_may_be_described_in_a_shared_group(self, read):
        assert read(mzml((1, *CLEAN), grouped=True), "s.mzML") == (CLEAN, [])

    def test_a_scan_of_any_higher_level_is_passed_over(self, read):
        assert read(mzml((4, [9], [9]), (1, *CLEAN)), "s.mzML") == (CLEAN, [])

    @pytest.mark.parametrize(("polarity", "mz"), [("positive", [1, 2]), ("negative", [3, 4])])
    def test_polarities_are_never_averaged(self, tmp_path, polarity, mz):
        path = tmp_path / "s.mzML"
        path.write_text(mzml((1, [1, 2], [5, 6], "positive"), (1, [3, 4], [5, 6], "negative")))
        spectrum, remarks, about = read_spectrum(path, polarity=polarity)
        assert np.array(spectrum).tolist() == [mz, [5, 6]]
        assert f"the {polarity} ones are read" in remarks[0]
        assert about == {
            "run date": "2024-05-23",
            "instrument": "flex series",
            "polarity": polarity,
        }

    def test_mzxml_gives_the_same_spectrum(self, read):
        assert read(mzxml(*CLEAN), "s.mzXML") == (CLEAN, [])
        with pytest.raises(UnreadableError, match="no MS1 scan"):
            read(mzxml(*CLEAN, level=2), "s.mzXML")
        with pytest.raises(UnreadableError, match="damaged mzXML"):
            read(mzxml(*CLEAN)[:-30], "s.mzXML")

    def test_ms1_scans_are_averaged(self, read):
        content = mzml((1, [1, 2], [2, 4]), (2, [9], [9]), (1, [2, 3], [6, 8]))
        spectrum, remarks = read(content, "s.mzml")
        assert spectrum == [[1, 2, 3], [1, 5, 4]]
        assert "MS1 scans" in remarks[0]

    @pytest.mark.parametrize(
        ("content", "message"),
        [
            (mzml((1, *CLEAN))[:-200], "damaged mzML"),
            (mzml((1, [1, 2], [1])), "wrong length"),
            (mzml((2, *CLEAN)), "no MS1 scan"),
            ("1,2\n", "damaged mzML"),
        ],
        ids=range(4),
    )
    def test_a_bad_file_says_why(self, read, content, message):
        with pytest.raises(UnreadableError, match=message):
            read(content, "s.mzML")
