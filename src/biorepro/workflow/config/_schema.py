from biorepro.study import Choice as Choice
from biorepro.study import Fetch as Fetch
from biorepro.study import StudyConfig as StudyConfig
