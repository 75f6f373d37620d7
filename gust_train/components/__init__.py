"""One thin Kubeflow component for each step. Kubeflow ships a component's body alone, so each holds its imports."""

CUDA_IMAGE, CPU_IMAGE = "gust:cuda", "gust:cpu"
