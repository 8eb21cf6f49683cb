from ._provenance import Provenance as Provenance
from .charts._charts import confusion_svg as confusion_svg
from .files._csv import write_csv as write_csv
from .files._index import write_index as write_index
from .files._results import results_table as results_table
from .files._write import write_report as write_report
from .text._terminal import summary_text as summary_text
from .text._wording import estimate as estimate
