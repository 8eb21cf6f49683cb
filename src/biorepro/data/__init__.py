"""Download, simulate and read tables, spectra and images into one Dataset."""

lazy from biorepro.data._dataset import UNLABELED, Dataset, Layout, Note, Samples
lazy from biorepro.data._hints import Hints
lazy from biorepro.data._kinds import as_input, discover, source_class, source_of
lazy from biorepro.data._label_sheets import sample_keys
lazy from biorepro.data._source import Source
lazy from biorepro.data._steps import Step, fit_step, load_step
lazy from biorepro.data.bundled._download import download
lazy from biorepro.data.bundled._simulate import simulate
lazy from biorepro.data.images._source import ImageSource
lazy from biorepro.data.spectra._matrix import MatrixSource
lazy from biorepro.data.spectra._source import SpectraSource
lazy from biorepro.data.tables._source import TableSource

__all__ = [
    "UNLABELED",
    "Dataset",
    "Hints",
    "ImageSource",
    "Layout",
    "MatrixSource",
    "Note",
    "Samples",
    "Source",
    "SpectraSource",
    "Step",
    "TableSource",
    "as_input",
    "discover",
    "download",
    "fit_step",
    "load_step",
    "sample_keys",
    "simulate",
    "source_class",
    "source_of",
]
