"""Simulated SELDI-TOF spectra, in the format of the ovarian paper's raw files."""

from pathlib import Path

import numpy as np

CLASS_SIZES = {"cancer": 56, "normal": 44}
N_POINTS = 3000
N_PEAKS = 60
N_MARKERS = 12  # the peaks that cancer changes, each in one of its two subtypes or in both


def write_spectra(folder: Path, seed: int) -> None:
    """Write 100 simulated spectra into the folders cancer/ and normal/.

    Each is a baseline and peaks, whose heights vary between people, counted by a detector.
    As in the real files, m/z is uniform in its square root and zero counts are left out, so
    no two files have the same lines.
    """
    rng = np.random.default_rng(seed)
    mz = np.linspace(700**0.5, 12_000**0.5, N_POINTS) ** 2
    centres = rng.uniform(900**0.5, 11_500**0.5, N_PEAKS)[:, None] ** 2
    heights = rng.lognormal(4, 0.5, N_PEAKS)
    effects = np.zeros((2, N_PEAKS))
    effects[:, :N_MARKERS] = rng.choice([-0.6, 0.6], N_MARKERS)
    third = N_MARKERS // 3
    effects[0, :third] = 0
    effects[1, third : 2 * third] = 0

    for label, size in CLASS_SIZES.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        for i in range(1, size + 1):
            severity = rng.uniform(0.5, 1.3)
            disease = effects[i % 2] * severity if label == "cancer" else 0
            amounts = heights * np.exp(disease + rng.normal(0, 0.3, N_PEAKS))
            shapes = np.exp(-0.5 * ((mz * rng.normal(1, 3e-4) / centres - 1) / 0.003) ** 2)
            baseline = 4 + rng.uniform(20, 40) * np.exp(-mz / 2500)
            signal = baseline + (amounts[:, None] * shapes).sum(axis=0)
            counts = rng.poisson(rng.lognormal(0, 0.2) * signal)
            points = zip(mz.tolist(), counts.tolist(), strict=True)
            text = "".join(f"{x:.3f}\t{count}\n" for x, count in points if count)
            (folder / label / f"simulated_{label}_{i:02}.txt").write_bytes(text.encode())
