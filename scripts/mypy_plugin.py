"""Pydantic's mypy plugin, which here also gives each `Value` a `but` that takes only its fields.

The method is declared in every subclass, since mypy calls no signature hook on `Self` or on a
type variable.
"""

from collections.abc import Callable

from mypy.nodes import ARG_NAMED_OPT, MDEF, Argument, SymbolTableNode, TypeVarExpr, Var
from mypy.plugin import ClassDefContext, Plugin
from mypy.plugins.common import add_method_to_class
from mypy.types import AnyType, TypeOfAny, TypeVarId, TypeVarType
from mypy.typevars import fill_typevars
from pydantic.mypy import METADATA_KEY, PydanticPlugin

VALUE = "vagus.core.base.Value"
RECEIVER = "_Receiver"


def _declare_but(context: ClassDefContext) -> None:
    info = context.cls.info
    # Pydantic lists the fields only on the pass in which all their types are known.
    if VALUE not in (base.fullname for base in info.mro[1:]) or METADATA_KEY not in info.metadata:
        return
    fields = {name: info[name].type for name in info.metadata[METADATA_KEY]["fields"]}
    arguments = [
        Argument(Var(name, kind), kind, None, ARG_NAMED_OPT) for name, kind in fields.items()
    ]
    names = RECEIVER, f"{info.fullname}.{RECEIVER}"
    bound, default = fill_typevars(info), AnyType(TypeOfAny.from_omitted_generics)
    variable = TypeVarExpr(*names, [], bound, default)
    info.names[RECEIVER] = SymbolTableNode(MDEF, variable, plugin_generated=True)
    receiver = TypeVarType(
        *names, TypeVarId(-1, namespace=f"{info.fullname}.but"), [], bound, default
    )
    method = add_method_to_class(
        context.api, context.cls, "but", arguments, receiver, self_type=receiver, tvar_def=receiver
    )
    # In the class's body it would be checked as an override, and refused for taking less.
    context.cls.defs.body.remove(method)


class ValuePlugin(PydanticPlugin):
    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        if not (describe_model := super().get_base_class_hook(fullname)):
            return None

        def describe_value(context: ClassDefContext) -> None:
            # From an earlier pass, or for another of its bases.
            if (earlier := context.cls.info.names.get("but")) and earlier.plugin_generated:
                del context.cls.info.names["but"]
            describe_model(context)
            _declare_but(context)

        return describe_value


def plugin(_version: str) -> type[Plugin]:
    return ValuePlugin
