description: The f32 sum of 0, 1, ... 3,999,999, where the order of the additions shows
cases:
  - {op: sum, data: 4000000, init: arange, pass: forward}
