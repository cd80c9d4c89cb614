"""A small language model, reading a prompt."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM


def model(length: int = 64) -> Any:
    net = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    return net, {"input_ids": torch.arange(length).reshape(1, length)}
