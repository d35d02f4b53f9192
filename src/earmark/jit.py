"""The Numba decorators that all compiled code uses, and its cache.

Compiled code allocates nothing: Python hands it every array. It can therefore run without
reference counting, whose atomic operations would cost more than tracking a small frame does.
"""

import contextlib
import functools
import hashlib
import logging
import pickle
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import caching, codegen, event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = _OPTIONS | {"forceinline": True}  # a call would copy every array's header
_PACKAGES_WITH_KERNELS = ("evaluation", "geometry", "simulation", "tracking")
_UNUSABLE = (EOFError, OSError, pickle.UnpicklingError)  # a cache file, as after a power cut


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep its machine code on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT and (folder := _cache_folder()):
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = theirs
    return compiled


def helper(function: Function) -> Function:
    """Let kernels call a function. Called from Python, it stays plain Python."""
    return register_jitable(**_HELPER_OPTIONS)(function)


def summing_helper(function: Function) -> Function:
    """A `helper` whose sums may be taken in any order, and so several terms at a time."""
    return register_jitable(fastmath={"reassoc", "contract"}, **_HELPER_OPTIONS)(function)


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """Loads machine code without first readying the whole compiler, as Numba's own would.

    That is a third of a short run, and only code that allocates needs it.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh = lambda: None
        try:
            return super().load_overload(signature, context)
        except _UNUSABLE:
            with contextlib.suppress(OSError):
                self.flush()  # so that what is compiled now can take its place
            return None
        finally:
            del context.refresh

    def save_overload(self, signature: Any, code: Any) -> None:
        """A full disk costs only the next run's time."""
        with contextlib.suppress(*_UNUSABLE):
            super().save_overload(signature, code)


@functools.cache
def _cache_folder() -> Path | None:
    """A folder named after all kernel sources, or None if it cannot be written.

    Numba's own key covers only a kernel's file, so it would miss a change in a helper elsewhere.
    Each kind of processor has its own: first runs on a cluster could swap files in a shared one.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    digest.update(codegen.get_host_cpu_features().encode())
    digest.update(Path(__file__).read_bytes())
    for package in _PACKAGES_WITH_KERNELS:
        for source in sorted((Path(__file__).parent / package).rglob("*.py")):
            digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_path("earmark"))
    folder = root / f"kernels-{digest.hexdigest()[:16]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return folder


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once, when a kernel is not in the cache."""

    told = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if self.told or not module.startswith("earmark."):
            return
        self.told = True
        later = (
            "Later such runs skip this." if _cache_folder() else "Set NUMBA_CACHE_DIR to keep it."
        )
        log.info("Compiling earmark's code for this computer, which takes some seconds. %s", later)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
