# What each backend runs, forward and backward, for 'opdiff list backends'. An operator that is not
# listed is `unsupported`; one with a text has that limit. The tests hold the backends to this.
onednn:
  BatchNorm:
  Pooling: no windows that hold only padding
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul:
  log_softmax:
cuda:
  BatchNorm: not with cudnn_off
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul:
  log_softmax:
blas: &products
  FullyConnected:
  dot:
  batch_dot:
openblas: *products
mkl: *products
reference: &everything
  BatchNorm:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul:
  log_softmax:
mxnet: &mxnet
  BatchNorm:
  Pooling: where it has MKL-DNN, no padding as wide as the kernel
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul: &five_axes at most 5 axes, once neighbours that broadcast alike are merged
  log_softmax:
mxnet-mkl: *mxnet
torch: *everything
tensorflow:
  BatchNorm:
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul: *five_axes
  log_softmax:
paddle:
  BatchNorm: no training on one element a channel
  Pooling:
  FullyConnected:
  dot:
  batch_dot:
  broadcast_mul:
  log_softmax:
