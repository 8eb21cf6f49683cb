from ._index import write_index as write_index
from ._write import Provenance as Provenance
from ._write import write_report as write_report
from ._confusion import confusion_svg as confusion_svg
from ._tables import write_csv as write_csv
