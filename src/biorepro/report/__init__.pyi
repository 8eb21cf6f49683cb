from ._charts import confusion_svg as confusion_svg
from ._csv import write_csv as write_csv
from ._index import write_index as write_index
from ._provenance import Provenance as Provenance
from ._results import results_table as results_table
from ._terminal import summary_text as summary_text
from ._wording import estimate as estimate
from ._write import write_report as write_report
