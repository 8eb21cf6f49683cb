import numba
import pytest
from numba.core import caching

from biorepro._compiled import compiled


def double(x):
    return 2 * x


double.__module__ = "biorepro.methods.weka._example"
pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    assert compiled()(double)(2) == 4


def test_the_cache_is_named_after_the_code_around_a_kernel(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiled()(double).stats.cache_path.startswith(str(tmp_path / "numba-"))
    assert str(tmp_path) == numba.config.CACHE_DIR
