"""A small image classifier."""

from typing import Any

import timm
import torch


def model(batch: int = 2) -> Any:
    net = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    return net, (torch.linspace(0, 9999, batch * 3 * 224 * 224).sin().reshape(batch, 3, 224, 224),)
