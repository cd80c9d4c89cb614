description: Two convolutions and two dense layers, for 28x28 grey images in ten classes
batch: 64
epochs: 1
optimizer: {lr: 0.05}
layers:
  - {name: conv1, op: Convolution, kernel: [3, 3], pad: [1, 1], num_filter: 16}
  - {name: relu1, op: relu}
  - {name: pool1, op: Pooling, kernel: [2, 2], stride: [2, 2]}
  - {name: conv2, op: Convolution, kernel: [3, 3], pad: [1, 1], num_filter: 32}
  - {name: relu2, op: relu}
  - {name: pool2, op: Pooling, kernel: [2, 2], stride: [2, 2]}
  - {name: dense1, op: FullyConnected, num_hidden: 64}
  - {name: relu3, op: relu}
  - {name: dense2, op: FullyConnected, num_hidden: 10}
