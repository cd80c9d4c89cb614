# The releases that BACKEND@VERSION is known to install, oldest first.
# A version that is not listed is tried all the same.
#
# Installers: `conda` makes a prefix from conda-forge, `wheel` unpacks one wheel from PyPI without
# its dependencies, and `venv` makes a Python environment from PyPI.
# `advice` is shown if installing fails. Keys under an architecture, such as `aarch64`, replace the
# entry's own on such a machine.
onednn:
  installer: conda
  packages: ["onednn =={version} omp*"]  # the OpenMP builds; conda-forge has TBB ones too
  versions: ["2.3", "3.11.1", "3.12", "3.12.1", "3.13.4"]
onednn-threadpool:  # no backend; the tests install it, and name it as onednn:PATH
  installer: conda
  packages: ["onednn =={version} threadpool*"]
  versions: ["3.13.4"]
openblas:
  installer: conda
  packages: ["libopenblas =={version} pthreads*"]
  versions: ["0.3.10", "0.3.21", "0.3.30", "0.3.34"]
mkl:
  installer: conda
  packages: ["mkl =={version}"]
  versions: ["2022.2.1", "2025.3.0"]
  aarch64: {versions: [], advice: "MKL exists only for x86-64; use openblas."}
mxnet:
  installer: wheel
  packages: ["mxnet=={version}"]
  versions: ["1.4.1", "1.5.0", "1.9.1"]
  aarch64: {versions: ["1.9.1"]}
mxnet-mkl:  # ends at 1.6.0; after that, plain mxnet has oneDNN
  installer: wheel
  packages: ["mxnet-mkl=={version}"]
  versions: ["1.4.1", "1.5.0"]
  aarch64: {versions: [], advice: "mxnet-mkl exists only for x86-64; use mxnet."}
torch:  # PyPI's are the CUDA builds, of some gigabytes
  installer: conda
  packages: ["pytorch =={version} cpu_mkl*", "numpy"]
  versions: ["2.9.1", "2.14.1"]
  needing_pypi: [torchaudio, torchvision]  # if --with brings one, PyPI's torch is used
  aarch64: {packages: ["pytorch =={version} cpu_generic*", "numpy"]}
tensorflow:
  installer: venv
  packages: ["tensorflow-cpu=={version}"]
  versions: ["2.21.0"]
  aarch64: {packages: ["tensorflow=={version}"]}  # which has no GPU code there
paddle:
  installer: venv
  packages: ["paddlepaddle=={version}", "setuptools"]
  versions: ["3.3.1"]
  aarch64: {versions: ["3.2.2"]}

# For a framework with --device cuda.
torch-cuda:
  installer: venv
  packages: ["torch=={version}", "numpy"]
  versions: []
tensorflow-cuda:
  installer: venv
  packages: ["tensorflow[and-cuda]=={version}"]
  versions: []
paddle-cuda:
  installer: venv
  packages: ["paddlepaddle-gpu=={version}", "setuptools"]
  versions: []
  advice: >-
    PyPI has paddlepaddle-gpu only up to 2.6.2. Install a later one into a Python environment from
    Paddle's own index, and name that as paddle:PATH.

# For cuda@cudnn=VERSION,cublas=VERSION, by the toolkit's major version.
cudnn-cu12:
  installer: wheel
  packages: ["nvidia-cudnn-cu12=={version}"]
  versions: []
cublas-cu12:
  installer: wheel
  packages: ["nvidia-cublas-cu12=={version}"]
  versions: []
cudnn-cu13:
  installer: wheel
  packages: ["nvidia-cudnn-cu13=={version}"]
  versions: ["9.12.0", "9.29.0"]
cublas-cu13:
  installer: wheel
  packages: ["nvidia-cublas=={version}"]
  versions: ["13.0.0"]

# For python@..., where no Python on PATH has the wheels.
cpython:
  installer: conda
  packages: ["python ={version}", "pip"]
  versions: []
