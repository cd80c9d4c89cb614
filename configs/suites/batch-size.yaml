description: A fixed number of images, end to end, in batches of every power of two
timing: end-to-end
# Each batch is new data, which no cache holds.
cold: true
cases:
  - title: 65,536 images of 32x32 through sin
    with: {batch: {from: 1, to: 65536, times: 2}}
    op: sin
    data: [$batch, 1, 32, 32]
    pass: forward
    calls: 65536/$batch
  - title: 16,384 images of 32x32 through a 4x4 convolution
    with: {batch: {from: 1, to: 16384, times: 2}}
    op: Convolution
    data: [$batch, 1, 32, 32]
    kernel: [4, 4]
    stride: [2, 2]
    pad: [1, 1]
    num_filter: 3
    pass: forward
    calls: 16384/$batch
