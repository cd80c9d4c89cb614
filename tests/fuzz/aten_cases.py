"""Fuzzes the parser of ATen cases, which is in Python and so out of libFuzzer's reach.

Run it with a Python that has torch, and optionally a count of tries.
"""

import random
import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "operators/backends/python"))

from opdiff_worker.aten_case import case_of_call, parse_case
from opdiff_worker.aten_program import make_values
from opdiff_worker.messages import UnsupportedError, WordedError

SEEDS = [
    "aten.add:self=4x3/bf16/t,other=2/scalar,alpha=0.5",
    "aten.cat:tensors=2x3+0x3/f64,dim=-2",
    "aten.index:self=4x5,indices=none+3/0..4",
    "aten.sum:self=2x3/strides1x4,dim=0x-1,keepdim=true,dtype=f64",
    "aten.gelu:self=0d,approximate=tanh,precision=f16",
    "aten.clone:self=1x2x3x4/v1_2/i32,memory_format=channels_last",
]
dice = random.Random(0)
tries = int(sys.argv[1]) if len(sys.argv) > 1 else 5000

for _ in range(tries // 20):
    shape = [dice.randint(0, 4) for _ in range(dice.randint(0, 4))]
    dtype = dice.choice([torch.float32, torch.bfloat16, torch.int32, torch.bool, torch.complex64])
    tensor = torch.ones(shape, dtype=dtype).permute(dice.sample(range(len(shape)), len(shape)))
    tensor = tensor[::2] if shape and dice.random() < 0.3 else tensor
    text = case_of_call(torch.ops.aten.clone.default, (tensor,), {})
    made = make_values(parse_case(text))["self"]
    assert (made.shape, made.dtype) == (tensor.shape, tensor.dtype), text
    assert case_of_call(torch.ops.aten.clone.default, (made,), {}) == text, text

accepted = 0
for _ in range(tries):
    letters = list(dice.choice(SEEDS))
    for _ in range(dice.randint(0, 3)):
        at = dice.randrange(5, len(letters))
        letters[at : at + dice.randint(0, 2)] = dice.choice(["", *"019x/+-.,=:_e%[] é", "none"])
    try:
        canonical = parse_case("".join(letters)).text()
    except (WordedError, UnsupportedError):
        continue
    accepted += 1
    assert parse_case(canonical).text() == canonical, canonical
assert accepted > tries // 10
