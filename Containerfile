# `make images` builds both. The CUDA image differs only in PyTorch's wheels, which bring CUDA with them.
# BASE is any Debian or Ubuntu whose python3 is 3.11 or later.
ARG BASE=debian:12-slim
FROM ${BASE}

# The base's tag fixes the release, and pinned packages would miss its security updates.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/gust
ENV PATH=/opt/gust/bin:$PATH

# The libraries come first, beside an empty package, so that a change of code leaves their layer alone.
WORKDIR /src
COPY pyproject.toml constraints.txt ./
# PyTorch's index of CPU wheels, or a mirror of it. Empty for the CUDA build, which is the ordinary index's.
ARG TORCH_INDEX=""
# constraints.txt holds the versions.
# hadolint ignore=DL3013
RUN mkdir gust_train && touch gust_train/__init__.py README.md \
    && pip install --no-cache-dir --constraint constraints.txt --no-deps ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch \
    && pip install --no-cache-dir --constraint constraints.txt '.[platform,server]'
COPY gust_train gust_train
# Without ray_bootstrap_config.yaml, a Ray head probes the metadata addresses of three clouds.
# The helper hands git the secret gust-git, so that no address holds a token.
# hadolint ignore=SC2016
RUN pip install --no-cache-dir --no-deps --force-reinstall . \
    && useradd --uid 10001 --user-group --no-create-home gust \
    && mkdir /home/gust && echo '{}' > /home/gust/ray_bootstrap_config.yaml \
    && git config --system credential.helper \
        '!f() { test -z "$GIT_PASSWORD" || printf "username=%s\npassword=%s\n" "$GIT_USERNAME" "$GIT_PASSWORD"; }; f'

# The servers start without importing gust_train.platform, which sets the first four too.
ENV MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    DVC_NO_ANALYTICS=1 \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
# Kernels are compiled into the installation, or every pod would compile them again. That needs one kind of processor
# for the builder and all nodes: x86-64-v3 is any with AVX2, and generic is any at all, Arm too.
ARG KERNEL_CPU=x86-64-v3
ENV NUMBA_CPU_NAME=${KERNEL_CPU} \
    NUMBA_CPU_FEATURES=""
WORKDIR /tmp/first-run
RUN gust designs -n 24 --resolution 32 --cell-mm 5 --out library.npz \
    && gust plate library.npz --choose 1 --out plate \
    && gust designs -n 4 --resolution 32 --out designs.npz \
    && gust synthesize designs.npz --process filament --copies 8 --out cells.npz \
    && gust finetune cells.npz --printer P --resin R --resolution 32 --steps 2 --folds 2 --no-register --out model \
    && gust designs -n 1 --resolution 32 --out one.npz \
    && gust optimize model one.npz --maximize C11 --max-volume 0.9 --effort 0.1 -n 8 --out optimized \
    && find . -mindepth 1 -delete
# Only /tmp is written to.
ENV HOME=/home/gust \
    XDG_CACHE_HOME=/tmp/cache \
    XDG_CONFIG_HOME=/tmp/config \
    NUMBA_CACHE_DIR=/tmp/cache/numba \
    DVC_SITE_CACHE_DIR=/tmp/cache/dvc \
    CUDA_CACHE_PATH=/tmp/cache/cuda \
    PYTHONUNBUFFERED=1 \
    GIT_TERMINAL_PROMPT=0
# Where some clouds mount the node's driver.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
ARG GUST_COMMIT=""
ENV GUST_COMMIT=${GUST_COMMIT}

USER 10001:10001
WORKDIR /tmp
CMD ["gust", "--help"]
