from ._columns import ColumnValues as ColumnValues
from ._model import Model as Model
from ._model import Origin as Origin
from ._model import load_model as load_model
from ._predictions import Predictions as Predictions
from ._predictions import predict as predict
