"""Prints what users' programs and scripts can name: errors, calls, commands and their flags."""

import inspect
import json
import pkgutil

import typer

MODULES = ("appliance.client", "appliance.errors", "appliance.service.errors")
CLASSES = ("Client", "AsyncClient", "Stack", "AsyncStack", "Box")
APPS = ("appliance.cli:app", "export.build:app", "export.training.cli:app")


def errors(module):
    classes = inspect.getmembers(module, inspect.isclass)
    return {
        name: [kind.code, kind.exit_status, kind.retry]
        for name, kind in classes
        if hasattr(kind, "exit_status")
    }


def parameters(function):
    """Each name, with its position if it may be given by position."""
    return {
        parameter.name: None if parameter.kind is parameter.KEYWORD_ONLY else position
        for position, parameter in enumerate(inspect.signature(function).parameters.values())
    }


def calls(kind):
    methods = inspect.getmembers(kind, inspect.isfunction)
    return {name: parameters(method) for name, method in methods if not name.startswith("_")}


def flags(command):
    found = {flag: None for option in command.params for flag in option.opts if flag[0] == "-"}
    return found | {name: flags(sub) for name, sub in getattr(command, "commands", {}).items()}


client = pkgutil.resolve_name("appliance.client")
surface = {
    "exported": dict.fromkeys(client.__all__),
    "write": parameters(pkgutil.resolve_name("appliance.render:write")),
    **{name: errors(pkgutil.resolve_name(name)) for name in MODULES},
    **{name: calls(getattr(client, name)) for name in CLASSES},
    **{name: flags(typer.main.get_command(pkgutil.resolve_name(name))) for name in APPS},
}
print(json.dumps(surface))
