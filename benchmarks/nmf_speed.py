"""Processor time of the unconstrained NMF beside scikit-learn's, each with its default stopping rule.

python benchmarks/nmf_speed.py --kb DIR [--rank 50] [--seeds 3]
"""

import argparse
import time

import numpy as np
from accuracy import print_header, print_row
from scipy import sparse
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_limits

import entlink
from entlink.building.similarity import fitted_count, occurrences
from entlink.models.nmf import factorize


def timed(work, *args, **options):
    start = time.process_time()
    return work(*args, **options), f"{time.process_time() - start:.1f}"


def error(x, w, h):
    """‖X − WH‖ / ‖X‖, in float64 and by the same code for both."""
    x, w, h = x.astype(float), w.astype(float), h.astype(float)
    total = x.data @ x.data
    return f"{np.sqrt((total - 2 * np.vdot(x @ h.T, w) + np.vdot(w.T @ w, h @ h.T)) / total):.5f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb", required=True, help="built from wikipedia-sample")
    parser.add_argument("--rank", type=int, default=50)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    kb = entlink.open_kb(args.kb)
    x = occurrences(kb, 0, fitted_count(kb))
    x = sparse.csr_array((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)
    factorize(x[:50], 2)  # compiles the kernel
    print(f"{x.shape[0]:,} × {x.shape[1]:,}, {x.nnz:,} entries, rank {args.rank}")
    print_header("Seed", "scikit-learn: error", "seconds", "entlink: error", "seconds")
    with threadpool_limits(1):
        for seed in range(args.seeds):
            peer = NMF(args.rank, random_state=seed)
            w, theirs = timed(peer.fit_transform, x)
            ours, seconds = timed(factorize, x, args.rank, seed=seed)
            print_row(seed, error(x, w, peer.components_), theirs, error(x, ours.w, ours.h), seconds)


if __name__ == "__main__":
    main()
