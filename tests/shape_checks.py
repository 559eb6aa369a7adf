"""A typechecker for jaxtyping's import hook that checks shapes and nothing else.

A general typechecker would refuse much that is right: functions that are annotated with JAX's arrays take NumPy's too,
and JAX rebuilds pytree dataclasses with added batch axes, or with placeholders for leaves.
"""

import functools
import inspect
import sys
import types
import typing

import jaxtyping
from jaxtyping import AbstractArray, Shaped, jaxtyped

HOOK_WORKS = sys.version_info < (3, 15)  # jaxtyping 0.3.11 relies on parts of importlib that changed there.


@functools.cache
def _any_array(dimensions, batched):
    if batched and "*" not in dimensions and "..." not in dimensions:
        dimensions = f"... {dimensions}"
    return Shaped[typing.Any, dimensions]


def _matcher(annotation, batched):
    """A function that says whether a value has the annotated shapes, or None if the annotation has none."""
    if inspect.isclass(annotation) and issubclass(annotation, AbstractArray):
        expected = _any_array(annotation.dim_str, batched)
        return lambda value: not hasattr(value, "dtype") or isinstance(value, expected)
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    parts = [_matcher(argument, batched) for argument in arguments]
    if not any(parts):
        return None
    if origin in (typing.Union, types.UnionType):
        return lambda value: any(matches(value) for matches in parts if matches)
    if origin is tuple and ... not in arguments:
        return lambda value: all(matches(item) for matches, item in zip(parts, value, strict=True) if matches)
    return None


def check(function):
    """jaxtyping passes a stub with the signature of the real function, and keeps the sizes of named axes."""
    signature = inspect.signature(function)
    batched = function.__name__ == "__init__"
    matchers = {name: _matcher(p.annotation, batched) for name, p in signature.parameters.items()}
    matchers = {name: matches for name, matches in matchers.items() if matches}
    result_matches = _matcher(signature.return_annotation, batched)
    if not matchers and not result_matches:
        return function

    def checked(*args, **kwargs):
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            if name in matchers:
                is_variadic = signature.parameters[name].kind == inspect.Parameter.VAR_POSITIONAL
                if not all(map(matchers[name], value if is_variadic else [value])):
                    raise TypeError(f"{name} has the wrong shape")
        if result_matches and not result_matches(function(*args, **kwargs)):
            raise TypeError("the result has the wrong shape")

    return checked


def _jaxtyped_if_it_has_shapes(*, typechecker):
    def decorate(target):
        annotations = getattr(target.__init__ if inspect.isclass(target) else target, "__annotations__", {})
        has_shapes = any(isinstance(each, str) or _matcher(each, False) for each in annotations.values())
        return jaxtyped(target, typechecker=typechecker) if has_shapes else target

    return decorate


def install(package):
    """The hook decorates every function, a nested one at each call of its parent. Most can do without that cost."""
    assert package not in sys.modules, f"{package} was imported too early for its shapes to be checked."
    if HOOK_WORKS:
        jaxtyping.jaxtyped = _jaxtyped_if_it_has_shapes
        jaxtyping.install_import_hook(package, f"{__name__}.check")
