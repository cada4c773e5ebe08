"""Writes the ONNX networks of the MIGraphX suite into the current folder. Their weights are random, and repeat."""
import math

import numpy
import onnx
from onnx import helper, numpy_helper


class Network:
    """A graph with one input, named x, under construction. Methods return the name of the value that they add."""

    def __init__(self):
        self.nodes, self.constants = [], []
        self.random = numpy.random.default_rng(1)

    def node(self, operator, *inputs, **attributes):
        name = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value, dtype=numpy.float32):
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(numpy.asarray(value, dtype), name))
        return name

    def weights(self, *shape, fan_in=1):
        return self.constant(self.random.standard_normal(shape) / math.sqrt(fan_in))

    def scales(self, count):
        return self.constant(self.random.uniform(0.5, 1.5, count))

    def reshape(self, x, *shape):
        return self.node("Reshape", x, self.constant(shape, numpy.int64))

    def linear(self, x, inputs, outputs):
        product = self.node("MatMul", x, self.weights(inputs, outputs, fan_in=inputs))
        return self.node("Add", product, self.weights(outputs, fan_in=inputs))

    def convolve(self, x, inputs, outputs, size, stride=1, group=1):
        """A convolution and its batch normalization."""
        filters = self.weights(outputs, inputs // group, size, size, fan_in=inputs // group * size * size)
        y = self.node("Conv", x, filters, pads=[size // 2] * 4, strides=[stride] * 2, group=group)
        scale, bias = self.scales(outputs), self.weights(outputs, fan_in=16)
        mean, variance = self.weights(outputs, fan_in=16), self.scales(outputs)
        return self.node("BatchNormalization", y, scale, bias, mean, variance)

    def normalize(self, x, width):
        return self.node("LayerNormalization", x, self.scales(width), self.weights(width, fan_in=16))

    def save(self, name, input_shape, output, output_shape):
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, input_shape)
        y = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, output_shape)
        graph = helper.make_graph(self.nodes, name, [x], [y], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
        onnx.checker.check_model(model, full_check=True)
        onnx.save(model, name + ".onnx")


def convolutional():
    """A stem, a residual block, a separable convolution and a classifier."""
    n = Network()
    x = n.node("Relu", n.convolve("x", 3, 16, 5, stride=2))
    x = n.node("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    y = n.node("Relu", n.convolve(x, 16, 16, 3))
    x = n.node("Relu", n.node("Add", x, n.convolve(y, 16, 16, 3)))
    x = n.node("Relu", n.convolve(x, 16, 16, 3, group=16))
    x = n.node("Relu", n.convolve(x, 16, 32, 1))
    x = n.node("Flatten", n.node("GlobalAveragePool", x))
    n.save("convolutional", [2, 3, 32, 32], n.linear(x, 32, 10), [2, 10])


def transformer():
    """Causal attention with several heads, and a feed-forward layer. A normalization precedes each."""
    batch, tokens, heads, head_width = 2, 24, 4, 16
    width = heads * head_width
    n = Network()

    def project(x, order):
        split = n.reshape(n.linear(x, width, width), batch, tokens, heads, head_width)
        return n.node("Transpose", split, perm=order)

    y = n.normalize("x", width)
    queries, keys, values = project(y, [0, 2, 1, 3]), project(y, [0, 2, 3, 1]), project(y, [0, 2, 1, 3])
    scores = n.node("Mul", n.node("MatMul", queries, keys), n.constant(1 / math.sqrt(head_width)))
    scores = n.node("Add", scores, n.constant(numpy.triu(numpy.full((tokens, tokens), -1e4), 1)))
    y = n.node("MatMul", n.node("Softmax", scores), values)
    y = n.reshape(n.node("Transpose", y, perm=[0, 2, 1, 3]), batch, tokens, width)
    x = n.node("Add", "x", n.linear(y, width, width))

    y = n.linear(n.normalize(x, width), width, 4 * width)
    gate = n.node("Add", n.node("Erf", n.node("Div", y, n.constant(math.sqrt(2)))), n.constant(1))
    gelu = n.node("Mul", n.node("Mul", y, gate), n.constant(0.5))
    x = n.node("Add", x, n.linear(gelu, 4 * width, width))
    n.save("transformer", [batch, tokens, width], x, [batch, tokens, width])


convolutional()
transformer()
