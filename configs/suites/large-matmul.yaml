description: X times its transpose up to 10,000 square, and products dealt out among devices
cases:
  - title: X times its transpose
    with: {n: {each: [100, 200, 500, 1000, 2000, 5000, 10000]}}
    op: gram
    data: [$n, $n]
  - title: Eight products of 500 square, summed on the host
    op: dot_sum
    lhs: [500, 500]
    rhs: [500, 500]
    num_args: 8
    devices: {each: [1, 2, 4, 8]}
