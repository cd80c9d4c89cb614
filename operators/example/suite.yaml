description: What the example's library runs
cases:
  - dot:lhs=128x128,rhs=128x128
  - broadcast_mul:lhs=256x256,rhs=256x256
  - clip:data=256x256,limit=0.5
