"""Naming a shell command by what it runs: `git commit` for `cd app && git commit -m x`."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_WITH_SUBCOMMANDS = words(
    "apt apt-get aws az brew bun bundle cargo conda deno docker dotnet gcloud gh git helm kubectl npm npx pip pnpm "
    "podman poetry str_replace_editor systemctl terraform uv uvx yarn"
)
_GO_COMMANDS = words("build fmt generate install mod run test vet")  # `go` is also a move in text games.
_WRAPPERS = words("command env exec nice nohup sudo time timeout")
_PREPARATIONS = words(". cd export pushd set source")
_OPTIONS_WITH_VALUE = words("-C -c -n -u --prefix --namespace")
SHELL_WORDS = _WITH_SUBCOMMANDS | _PREPARATIONS | {"sudo", "python", "python3", "pip3", "sed", "cat", "go"}
"""First words after which the rest of a command can change its name."""

_LOOKED_AT = 2000
_TOKEN = re.compile(r"""(?:[^\s;&|()<>"']|"[^"]*"|'[^']*')+|\d?>+&?|<+|[;&|\n]+""")
_COMMENT_OR_FENCE = re.compile(r"^[ \t]*(?:#|```).*|\\\n", re.MULTILINE)
_NO_PROGRAM = re.compile(r"\w+=|-|\d+[smh]?$|[{!]$")
_VERSIONED = re.compile(r"^(python|pip)[\d.]+$")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


def command_tool(command: str) -> str:
    """The first program that does real work, with its subcommand where it has one."""
    commands: list[list[str]] = [[]]
    for token in _TOKEN.findall(_COMMENT_OR_FENCE.sub("", command[:_LOOKED_AT])):
        if token[0] in ";&|\n":
            commands.append([])
        elif commands[-1] or not (token in _WRAPPERS or _NO_PROGRAM.match(token)):
            commands[-1].append(token)
    commands = [each for each in commands if each] or [command.split()[:1] or ["shell"]]
    return _name(*next((each for each in commands if each[0] not in _PREPARATIONS), commands[0]))


def _name(path: str, *arguments: str) -> str:
    program = _VERSIONED.sub(r"\1", path.strip("\"'`,").rpartition("/")[2] or path)
    first = arguments[0] if arguments else ""
    if program == "python" and first == "-m" and arguments[1:]:
        return _name(*arguments[1:])
    if (program, first) in (("python", "-c"), ("sed", "-i")) or (program == "go" and first in _GO_COMMANDS):
        return f"{program} {first}"
    if program == "cat" and {">", ">>"} & set(arguments):
        return "cat >"
    if program in _WITH_SUBCOMMANDS:
        pairs = zip(("", *arguments), arguments, strict=False)
        names = [word.rstrip(",") for before, word in pairs if before not in _OPTIONS_WITH_VALUE and word[0] != "-"]
        depth = 2 if names[:1] in (["run"], ["compose"], ["pr"]) and program not in ("cargo", "docker") else 1
        return " ".join([program, *filter(_SUBCOMMAND.fullmatch, names[:depth])])
    return program
