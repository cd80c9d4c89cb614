"""MiniLM. With activation="sinh", its GELU gives way to a function that calls torch.sinh."""

from typing import Any

import torch
from transformers import AutoModel


def sinh_activation(x: Any) -> Any:
    return torch.relu(x) + 0.01 * torch.sinh(x.clamp(-3, 3))


def model(batch: int = 8, length: int = 128, activation: str = "gelu") -> Any:
    net = AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    for layer in net.encoder.layer if activation == "sinh" else []:
        del layer.intermediate.intermediate_act_fn
        layer.intermediate.intermediate_act_fn = sinh_activation
    return net, {"input_ids": torch.arange(batch * length).reshape(batch, length) + 1000}
