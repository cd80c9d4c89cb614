# What each backend runs in row-major f32, for 'opdiff list backends'. An operator that is not listed
# is `unsupported`; one with a text has that limit. The tests hold the backends to this.
onednn:
  BatchNorm:
  Convolution:
  Pooling: no windows that hold only padding
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul:
  elemwise_add:
  add_n:
  sum:
  relu:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
  Deconvolution:
  Activation: before 3.0, not every function or constant
  LayerNorm:
  RMSNorm: from 3.9
  GroupNorm: from 3.3
  Attention: from 3.1
  reorder:
cuda:
  BatchNorm: not with cudnn_off
  Convolution:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul:
  elemwise_add:
  add_n:
  sum:
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
blas: &products
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  add_n: forward only
openblas: *products
mkl: *products
reference:
  BatchNorm:
  Convolution:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul:
  elemwise_add:
  add_n:
  sum:
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
  Deconvolution:
  Activation:
  LayerNorm:
  RMSNorm:
  GroupNorm:
  Attention:
  reorder:
mxnet: &mxnet
  BatchNorm:
  Convolution: no dilation in three dimensions
  Pooling: where it has MKL-DNN, no padding as wide as the kernel, and not every `same`
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul: before 1.7, no vectors and no broadcasting
  broadcast_mul: &five_axes at most 5 axes, once neighbours that broadcast alike are merged
  elemwise_add:
  add_n:
  sum: at most 5 axes, once neighbours that are summed alike are merged
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
mxnet-mkl: *mxnet
torch:
  BatchNorm:
  Convolution:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul:
  elemwise_add:
  add_n:
  sum:
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
  Deconvolution:
  Activation:
  LayerNorm: &no_lone_shift no shift without a scale
  RMSNorm: from 2.4, and no shift
  GroupNorm: *no_lone_shift
  Attention: grouped heads from 2.5
  reorder: no blocked layouts, scales or zero points
tensorflow:
  BatchNorm:
  Convolution: not strides with dilation, nor groups in three dimensions; without its oneDNN, no gradient of groups
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul: *five_axes
  elemwise_add:
  add_n:
  sum:
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
paddle:
  BatchNorm: no training on one element a channel
  Convolution:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  gram:
  dot_sum:
  matmul:
  broadcast_mul:
  elemwise_add:
  add_n:
  sum:
  relu:
  sin:
  log_softmax:
  softmax:
  softmax_cross_entropy:
  sgd_update:
