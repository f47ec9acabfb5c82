"""A model behind MLflow's `/invocations`."""

from typing import Any

import numpy as np
import pandas as pd

from xaudit.errors import ModelError
from xaudit.models.adapters.elsewhere.server import Server, as_json


class MlflowServer(Server):
    gives_only_classes = 'Have the model saved with `pyfunc_predict_fn="predict_proba"`.'

    def score(self, inputs: list[Any]) -> pd.DataFrame | np.ndarray:
        if len(inputs) != 1:
            raise ModelError("MLflow's protocol takes one table or one array; set `inputs`")
        answer = self.connection.request(self.url, _body(inputs[0]))
        predictions = answer.get("predictions", answer) if isinstance(answer, dict) else answer
        has_names = isinstance(predictions, dict) or isinstance(predictions[0], dict)
        if has_names:
            predictions = pd.DataFrame(predictions)
            if self.output_key is None and predictions.shape[1] > 1:
                return predictions
            predictions = predictions[self.output_key or predictions.columns[0]].tolist()
        output = np.array(predictions)
        self.require_scores(output)
        return output


def _body(inputs: pd.DataFrame | np.ndarray) -> dict[str, Any]:
    if isinstance(inputs, np.ndarray):
        return {"inputs": inputs.tolist()}
    columns = [as_json(column) for _, column in inputs.items()]
    rows = list(zip(*columns, strict=True))
    return {"dataframe_split": {"columns": list(inputs.columns), "data": rows}}
