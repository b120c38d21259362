"""Shell actions: the commands in them, and naming one by what it runs, as `git commit` for `cd app && git commit`."""

import re

from gamerdb.formats.shell_syntax import Command, split_commands


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELLS = words(
    "bash bash_command bash_session container.exec exec exec_command execute_bash execute_command local_shell "
    "powershell run_command run_shell_command run_terminal_cmd sh shell shell_command terminal"
)
"""What agents call the tool that runs commands."""

_WITH_SUBCOMMANDS = words(
    "apt apt-get aws az brew bun bundle cargo conda deno docker dotnet gcloud gh git helm kubectl npm npx pip pnpm "
    "podman poetry str_replace_editor systemctl terraform uv uvx yarn"
)
_GO_COMMANDS = words("build fmt generate install mod run test vet")  # `go` is also a move in text games.
_INTERPRETERS = words("bash node perl php python ruby sh zsh")
_WRAPPERS = words("command env exec nice nohup sudo time timeout")
_PREPARATIONS = words(". : [ [[ cd export pushd read set source test true unset")
_OPTIONS_WITH_VALUE = words("-C -c -n -u --prefix --namespace")
_INTERPRETER_OPTIONS_WITH_VALUE = words("-W -X -o -r --import --loader --require")
_SHELL_WORDS = (
    _WITH_SUBCOMMANDS | _INTERPRETERS | words(". cat cd export for go if pip3 pushd python3 sed set source sudo while")
)

_CALL = re.compile(r"\s*([^\s(){}\[\]$=<>'\"]+)\((?!\)\s*\{)")
_ONLY_ARGUMENTS = re.compile(r"\w+=[^ ]*(?:,|$)")
_OTHER_ARGUMENTS = re.compile(r'(?:, \w+=(?:true|false|-?[\d.]+|"(?:[^"\\]|\\.)*+"|[\[{]\S*[\]}]))+\Z')
_OTHER_ARGUMENTS_WITHIN = 500
_PROGRAM_PATH = re.compile(r"\.\.?/|[\w./-]*/bin/|[\w./-]+\.(?:py|sh|js)$")
_NO_PROGRAM = re.compile(r"\w+\+?=|-|\$\(|\d+[smh]?$|$")
_VERSIONED = re.compile(r"^(python|pip)[\d.]*(?:\.exe)?$")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")


def commands_in(action: str) -> list[list[str]]:
    """The words of each simple command of a shell action, spelt `Bash(...)` or bare. Any other call has none.

    `cat > x.py <<EOF ... EOF` and then `A=1 python x.py 2>&1` give `[["cat"], ["A=1", "python", "x.py"]]`.
    """
    return [command.words for command in split_commands(script_in(action))]


def script_in(action: str) -> str:
    """What a shell's call runs, or a bare action as it is. For any other call, nothing."""
    if not (call := _CALL.match(action)):
        return action
    script = action[call.end() :].removesuffix(")")
    if call[1].lower() not in SHELLS or _ONLY_ARGUMENTS.match(script):
        return ""
    others = _OTHER_ARGUMENTS.search(script, max(len(script) - _OTHER_ARGUMENTS_WITHIN, 0))
    return script[: others.start()] if others else script


def begins_command(word: str) -> bool:
    """Whether a bare action with this first word is a shell command that its first word does not name."""
    return word in _SHELL_WORDS or bool(_PROGRAM_PATH.match(word))


def command_tool(script: str) -> str:
    """The first program that does real work, with its subcommand where it has one. A script is its own tool."""
    preparation = None
    for command in split_commands(script):
        if name := program_of(command):
            if name not in _PREPARATIONS:
                return name
            preparation = preparation or name
    return preparation or "shell"


def program_of(command: Command) -> str | None:
    """The tool of one simple command, or None if it only sets variables."""
    if command.words[:2] == ["command", "-v"]:
        return "command -v"
    for place, word in enumerate(command.words):
        if word not in _WRAPPERS and not _NO_PROGRAM.match(word):
            name = _name(*command.words[place:])
            return "cat >" if name == "cat" and command.writes else name
    return None


def _name(path: str, *arguments: str) -> str:
    program = _file_name(path)
    first = arguments[0] if arguments else ""
    if program in _INTERPRETERS:
        return _interpreted(program, arguments)
    if (program, first) == ("sed", "-i") or (program == "go" and first in _GO_COMMANDS):
        return f"{program} {first}"
    if program in _WITH_SUBCOMMANDS:
        pairs = zip(("", *arguments), arguments, strict=False)
        names = [word for before, word in pairs if before not in _OPTIONS_WITH_VALUE and word[:1] != "-"]
        depth = 2 if names[:1] in (["run"], ["compose"], ["pr"]) and program not in ("cargo", "docker") else 1
        return " ".join([program, *filter(_SUBCOMMAND.fullmatch, names[:depth])])
    return "test" if program in ("[", "[[") else program


def _interpreted(interpreter: str, arguments: tuple[str, ...]) -> str:
    """`python3 -u tests/run.py` is `run.py`, as `./tests/run.py` is."""
    for place, (before, word) in enumerate(zip(("", *arguments), arguments, strict=False)):
        if before == "-m" and interpreter == "python":
            return _file_name(word) if word in _INTERPRETERS else _name(*arguments[place:])
        if before in ("-c", "-lc") and interpreter.endswith("sh"):
            return command_tool(word)
        if before in ("-c", "-e", "-p", "-pe", "-ne") and not interpreter.endswith("sh"):
            return f"{interpreter} {before}"
        if word == "-":
            break
        if word[:1] not in ("-", "") and before not in _INTERPRETER_OPTIONS_WITH_VALUE:
            return _file_name(word)
    return interpreter


def _file_name(path: str) -> str:
    name = path.strip("\"'`,").replace("\\", "/").rpartition("/")[2].split() or path.split() or ["shell"]
    return _VERSIONED.sub(r"\1", name[0])
