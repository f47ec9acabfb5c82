"""A spec's `url` becomes a function that its server computes."""

import math
import re

import numpy as np

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError, RemoteError
from xaudit.models.adapters.elsewhere.connection import Connection
from xaudit.models.adapters.elsewhere.mlflow_server import MlflowServer
from xaudit.models.adapters.elsewhere.open_inference import OpenInferenceServer
from xaudit.models.adapters.elsewhere.server import Server
from xaudit.models.adapters.matching import match_features
from xaudit.models.spec import ModelSpec

_OPEN_INFERENCE = re.compile(r".*/v2/models/[^/]+(/versions/[^/]+)?")
_ONLY_A_HOST = re.compile(r"https?://[^/]+")
_PROBES = 100  # cases


def served(spec: ModelSpec, cohort: Cohort) -> Server:
    """The model at `url`, once its server has been asked or tried for what it takes."""
    try:
        server = _server(spec)
        takes = (
            spec.inputs
            or server.declared.inputs
            or [IMAGE if cohort.scans is not None else "table"]
        )
        if IMAGE not in takes:
            _try_on_table(server, cohort)
    except RemoteError as error:
        raise ModelError("its server refused the request", error) from None
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise ModelError("its server's answer does not follow the protocol", error) from None
    return server


def split_output_key(spec: ModelSpec) -> tuple[int | str | None, list[int | str]]:
    """The output that the server is asked for, and the keys that then pick a column of it."""
    if not isinstance(spec.output_key, list):
        return spec.output_key, []
    return next(iter(spec.output_key), None), spec.output_key[1:]


def _server(spec: ModelSpec) -> Server:
    assert spec.url is not None
    url = spec.url.rstrip("/")
    connection = Connection(spec.token_env, spec.timeout)
    output_key, _ = split_output_key(spec)
    if _ONLY_A_HOST.fullmatch(url):
        url += "/invocations"
    if url.endswith("/invocations"):
        return MlflowServer(url, connection, spec.batch_size, output_key)

    model = url.removesuffix("/infer")
    if not _OPEN_INFERENCE.fullmatch(model):
        raise InputError(
            "`url` must end in /invocations for MLflow, or in /v2/models/NAME/infer for the Open "
            "Inference Protocol."
        )
    server = OpenInferenceServer(f"{model}/infer", connection, spec.batch_size, output_key)
    server.read_metadata()
    return server


def _try_on_table(server: Server, cohort: Cohort) -> None:
    names = server.feature_names_in_ or cohort.columns_for(["table"])
    features = match_features(names, list(cohort.table))
    probes = cohort.table[features].set_axis(names, axis=1)[:: math.ceil(len(cohort) / _PROBES)]
    server.try_on(probes)
    scores = np.asarray(server(probes))
    if scores.size == len(scores) and np.isin(scores, range(len(cohort.classes))).all():
        raise InputError(
            f"its server gives classes, not probabilities. {server.gives_only_classes}"
        )
