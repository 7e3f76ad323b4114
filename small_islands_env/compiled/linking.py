"""Compiling a function that only other compiled code calls, in less time.

Numba optimizes every function and makes machine code of it, and does so again inside each of its
callers. For a rule, that work is thrown away: only the kernel at the top is ever run. So a rule is
only translated, and its kernel optimizes everything once. This uses private parts of Numba.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _Unoptimized(JITCodeLibrary):
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # no machine code needs its globals

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class TranslateOnly(Compiler):
    def define_pipelines(self) -> Any:
        state = self.state
        state.library = _Unoptimized(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()
