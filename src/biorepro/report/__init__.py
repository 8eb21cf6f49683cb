"""Figures and pages."""

lazy from biorepro.report._provenance import Provenance
lazy from biorepro.report.charts._charts import confusion_svg
lazy from biorepro.report.files._csv import csv_bytes, write_csv
lazy from biorepro.report.files._gallery import write_gallery
lazy from biorepro.report.files._index import read_headline, write_index
lazy from biorepro.report.files._names import PRIVATE_FILES, REPORT_FILES
lazy from biorepro.report.files._results import results_table
lazy from biorepro.report.files._samples import heldout_table
lazy from biorepro.report.files._write import write_report
lazy from biorepro.report.manuscript._docx import write_manuscript
lazy from biorepro.report.text._notebook import summary_html
lazy from biorepro.report.text._terminal import summary_text

__all__ = [
    "PRIVATE_FILES",
    "REPORT_FILES",
    "Provenance",
    "confusion_svg",
    "csv_bytes",
    "heldout_table",
    "read_headline",
    "results_table",
    "summary_html",
    "summary_text",
    "write_csv",
    "write_gallery",
    "write_index",
    "write_manuscript",
    "write_report",
]
