from ._errors import InputError as InputError
from ._errors import OpenQuestionsError as OpenQuestionsError
from .model import Model as Model
from .model import load_model as load_model
from .study import Result as Result
from .study import analyse as analyse
from .study import validate as validate

__version__: str
