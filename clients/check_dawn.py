"""Dawn, as ONNX Runtime's WebGPU provider: a convolution, against the CPU provider."""

import sys
from collections.abc import Callable

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from report import Array, check

SHAPE = (1, 8, 56, 56)
RANDOM = np.random.default_rng(0)


def network() -> bytes:
    weights = numpy_helper.from_array(RANDOM.standard_normal((8, 8, 3, 3), np.float32), "w")
    nodes = [
        helper.make_node("Conv", ["x", "w"], ["sum"], pads=[1] * 4),
        helper.make_node("Relu", ["sum"], ["y"]),
    ]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, SHAPE) for name in "xy")
    graph = helper.make_graph(nodes, "convolution", [x], [y], [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    return bytes(model.SerializeToString())


def job(model: bytes, picture: Array, provider: str) -> Callable[[], Array]:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options, providers=[provider])
    # ONNX Runtime falls back to the CPU if Dawn takes no adapter.
    if session.get_providers()[0] != provider:
        sys.exit(f"FAIL {provider} has no device")
    return lambda: session.run(None, {"x": picture})[0]


def main() -> bool:
    model, picture = network(), RANDOM.standard_normal(SHAPE, np.float32)
    want = job(model, picture, "CPUExecutionProvider")()
    return check("dawn convolution", job(model, picture, "WebGpuExecutionProvider"), want, 1e-5)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
