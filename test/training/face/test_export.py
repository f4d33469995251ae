import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the `train` extra")

import torch
from ai_edge_litert.interpreter import Interpreter

from training.face.export import to_tflite
from training.face.mobilenet import MobileNet


def test_litert_computes_what_pytorch_does():
    torch.manual_seed(0)
    network, crop = MobileNet(8).eval(), torch.randn(1, 1, 96, 96)
    expected = network(crop).detach().numpy().ravel()
    interpreter = Interpreter(model_content=to_tflite(network, 96))
    interpreter.allocate_tensors()
    interpreter.set_tensor(
        interpreter.get_input_details()[0]["index"], crop.numpy().reshape(1, 96, 96, 1)
    )
    interpreter.invoke()
    found = interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).ravel()
    np.testing.assert_allclose(found, expected, atol=0.02 * np.abs(expected).max())
