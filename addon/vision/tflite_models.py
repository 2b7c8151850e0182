"""Runs a convolutional TensorFlow Lite model with ONNX Runtime, by translating its operators."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
import tflite
from numpy.typing import NDArray

_PLAIN = {"RELU": "Relu", "ADD": "Add"}
_CHANNELS_FIRST = (0, 3, 1, 2)


def session(content: bytes) -> Any:
    """Return a session whose input is called `picture`, and has its channels first."""
    model = tflite.Model.GetRootAsModel(content, 0)
    translation, graph = _Translation(model), model.Subgraphs(0)
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        translation.add(operator)
    shape = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()[[*_CHANNELS_FIRST]].tolist()
    describe, floats = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
    first = onnx.helper.make_node("Identity", ["picture"], [str(graph.Inputs(0))])
    inputs = [describe("picture", floats, shape)]
    outputs = [describe(str(number), floats, None) for number in graph.OutputsAsNumpy()]
    whole = onnx.helper.make_graph([first, *translation.nodes], "model", inputs, outputs)
    built = onnx.helper.make_model(
        whole, opset_imports=[onnx.helper.make_opsetid("", 13)], ir_version=8
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # More threads only get in each other's way at this size.
    return onnxruntime.InferenceSession(
        built.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


class _Translation:
    def __init__(self, model: Any) -> None:
        self._model, self.nodes = model, list[Any]()
        self._unpacked: dict[int, NDArray] = {}

    def _array(self, number: int) -> NDArray:
        if number in self._unpacked:
            return self._unpacked[number]
        tensor = self._model.Subgraphs(0).Tensors(number)
        kind = {tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}.get(tensor.Type())
        data = self._model.Buffers(tensor.Buffer()).DataAsNumpy()
        return data.view(kind or "<f4").reshape(tensor.ShapeAsNumpy())

    def _node(self, kind: str, inputs: list[Any], output: object = None, **settings: Any) -> str:
        """Add a node, and return its output's name. An input that is an array is a constant."""
        names = [
            self._node("Constant", [], value=onnx.numpy_helper.from_array(given))
            if isinstance(given, np.ndarray)
            else str(given)
            for given in inputs
        ]
        name = f"node {len(self.nodes)}" if output is None else str(output)
        self.nodes.append(onnx.helper.make_node(kind, names, [name], **settings))
        return name

    def add(self, operator: Any) -> None:
        kind = tflite.opcode2name(self._model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        (first, *others), output = operator.InputsAsNumpy().tolist(), operator.Outputs(0)
        if kind == "DEQUANTIZE":
            self._unpacked[output] = self._array(first).astype(np.float32)
        elif kind in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            weights, bias = map(self._array, others)
            is_plain = kind == "CONV_2D"
            options = tflite.Conv2DOptions() if is_plain else tflite.DepthwiseConv2DOptions()
            weights = weights.transpose(_CHANNELS_FIRST if is_plain else (3, 0, 1, 2))
            window = _window(operator, options) | {"group": 1 if is_plain else len(weights)}
            self._node("Conv", [first, weights, bias], output, **window)
        elif kind == "MAX_POOL_2D":
            window = _window(operator, options := tflite.Pool2DOptions())
            size = options.FilterHeight(), options.FilterWidth()
            self._node("MaxPool", [first], output, kernel_shape=size, **window)
        elif kind == "PRELU":
            self._node("PRelu", [first, self._array(others[0]).reshape(-1, 1, 1)], output)
        elif kind == "PAD":
            margins = self._array(others[0])[[*_CHANNELS_FIRST]].T.ravel().astype(np.int64)
            self._node("Pad", [first, margins], output)
        elif kind == "RESHAPE":
            shape = self._model.Subgraphs(0).Tensors(output).ShapeAsNumpy().astype(np.int64)
            turned = self._node("Transpose", [first], perm=(0, 2, 3, 1))
            self._node("Reshape", [turned, shape], output)
        elif kind == "CONCATENATION":
            self._node("Concat", [first, *others], output, axis=1)
        else:
            self._node(_PLAIN[kind], [first, *others], output)


def _window(operator: Any, options: Any) -> dict[str, Any]:
    options.Init(operator.BuiltinOptions().Bytes, operator.BuiltinOptions().Pos)
    padding = "SAME_UPPER" if options.Padding() == tflite.Padding.SAME else "VALID"
    return {"auto_pad": padding, "strides": (options.StrideH(), options.StrideW())}
