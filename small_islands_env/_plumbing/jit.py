"""How functions are compiled. This uses private parts of Numba, to be done sooner.

Numba optimizes every function and makes machine code of it, and does so again inside each of its
callers. Only a kernel is ever run, so a rule is only translated, and its kernel optimizes it once.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np
from numba.core import typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, DefaultPassBuilder
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from small_islands_env._plumbing.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# No rule allocates, so none needs reference counts; none divides by zero, so none needs the check.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Passes for what no rule has: closures, `with`, `raise`, literals as types, whole-array arithmetic.
_NEEDLESS = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.InlineInlinables,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    typed_passes.NoPythonSupportedFeatureValidation,
}

# Numba's `int` leaves a byte unsigned, so that a difference wraps and a mix with signed is a float.
wide: Callable[[Any], int] = cast(Any, np.intp)


def rule(function: F, **options: object) -> F:
    """A function that only compiled code calls. Whole numbers reach it `wide`, but for uint64."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, **options}
    return cast(F, _Rule(function, {}, options, pipeline_class=_Pipeline))


def kernel(function: F, **options: object) -> F:
    """A function that Python calls. It frees the GIL, and is cached with all the rules it uses."""
    options = {**_OPTIONS, "nogil": True, **options}
    compiled = _Kernel(function, {}, options, pipeline_class=_Pipeline)
    compiled._cache = KernelCache(function)
    return cast(F, compiled)


@cache
def without_bools(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same layout with bytes in their place: Numba has no arrays of bools within a record."""
    if dtype.subdtype:
        return np.dtype((without_bools(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(name, without_bools(dtype[name])) for name in dtype.names], align=True)
    return np.dtype(np.uint8) if dtype == np.bool_ else dtype


class _Rule(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """One translation serves the callers that pass a constant, a byte or a wide number."""
        return super().get_call_template(tuple(map(_widened, args)), kws)


def _widened(kind: Any) -> Any:
    if isinstance(kind, types.Tuple | types.UniTuple):
        return types.Tuple(tuple(map(_widened, kind)))
    kind = types.unliteral(kind)
    return types.intp if isinstance(kind, types.Integer) and kind != types.uint64 else kind


class _Kernel(CPUDispatcher):
    _cache: KernelCache

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, self._cache.turn(sig), _hurried():
            return super().compile(sig)


@contextmanager
def _hurried() -> Iterator[None]:
    """Spare the compiler two chores: collecting objects that last, and typing one call anew."""
    builtin: Any = types.BaseFunction
    collects, resolve = gc.isenabled(), builtin.get_call_type
    known: dict[Any, Any] = {}

    def recall(function: Any, context: Any, args: Any, kws: Any) -> Any:
        key = function, tuple(args), tuple(dict(kws).items())
        if key not in known:
            known[key] = resolve(function, context, args, kws)
        return known[key]

    gc.disable()
    builtin.get_call_type = recall
    try:
        yield
    finally:
        builtin.get_call_type = resolve
        if collects:
            gc.enable()


class _Pipeline(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        library = _Translated if state.flags.no_cpython_wrapper else _Linked
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes[:] = [step for step in pipeline.passes if step[0] not in _NEEDLESS]
        pipeline.finalize()
        return [pipeline]


class _Translated(JITCodeLibrary):
    """A rule's code, as it was translated: not optimized, and not linked to the rules it calls."""

    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # no machine code needs its globals

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        self._finalized = True


class _Linked(JITCodeLibrary):
    """A kernel's code, with one copy of each rule that it reaches."""

    def finalize(self) -> None:
        self._linking_libraries = _callees_first(self._linking_libraries, {})[::-1]
        super().finalize()

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":  # so that LLVM may change their arguments
                function.linkage = "internal"
        # Numba would run a second pipeline first, for reference counts. Before 0.62, no builder.
        passes = self._codegen._module_pass_manager()
        manager, *builder = passes if isinstance(passes, tuple) else [passes]
        manager.run(self._final_module, *builder)


def _callees_first(libraries: list[Any], found: dict[Any, None]) -> list[Any]:
    for library in libraries:
        if library not in found:
            _callees_first(library._linking_libraries * isinstance(library, _Translated), found)
            found[library] = None
    return list(found)
