# The releases that BACKEND@VERSION is known to install, oldest first.
# A version that is not listed is tried all the same.
onednn:
  conda:
    package: onednn
    build: "omp*"  # the OpenMP builds; conda-forge has TBB ones too
  versions: ["2.3", "3.11.1", "3.12", "3.12.1", "3.13.4"]
