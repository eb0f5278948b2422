"""Tab completion. Hydra finds the words, but its shell scripts do not know `python -m`."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from runner.config.argv import COMMANDS, parse_arguments
from runner.errors import ConfigError

_BASH = """\
_runner_completion() {
    local line=${COMP_LINE:0:$COMP_POINT} python=${COMP_WORDS[0]}
    COMPREPLY=()
    if [[ ${COMP_WORDS[1]} == -m && ${COMP_WORDS[2]} == runner && $COMP_CWORD -gt 2 ]]; then
        COMPREPLY=($(COMP_LINE=$line "$python" -m runner -sc query=bash 2>/dev/null))
    fi
}
COMP_WORDBREAKS=${COMP_WORDBREAKS//=}
complete -o nospace -o default -F _runner_completion python python3"""
_FISH = """\
function _runner_completion
    set -l words (commandline -cpo)
    COMP_LINE=(commandline -cp) $words[1] -m runner -sc query=fish 2>/dev/null
end
complete -c python -c python3 -n 'string match -qr " -m +runner " -- (commandline -cp)' \
-xa '(_runner_completion)'"""
_SCRIPTS = {
    "install=bash": _BASH,
    "install=zsh": f"autoload -Uz bashcompinit && bashcompinit\n{_BASH}",
    "install=fish": _FISH,
    "uninstall=bash": "complete -r python python3; unset -f _runner_completion",
    "uninstall=zsh": "compdef -d python python3; unset -f _runner_completion",
    "uninstall=fish": "function _runner_completion; end",
}


def main(argv: Sequence[str]) -> int:
    request = " ".join(argv)
    if request in _SCRIPTS:
        print(_SCRIPTS[request])
    elif re.fullmatch("query=(bash|zsh|fish)", request):
        with suppress(ConfigError):  # a line that is half typed
            _query(re.sub(r"^.*?-m\s+runner\s*", "", os.environ.get("COMP_LINE", "")), request)
    else:
        raise ConfigError("-sc takes install= or uninstall=, and bash, zsh or fish, as in -sc install=bash.")
    return 0


def _query(line: str, request: str) -> None:
    from hydra.core.utils import env_override

    from runner.cli.hydra_flags import ask_hydra
    from runner.config.dirs import GROUPS, PRIMARY, ConfigDirs
    from runner.config.overrides import key_of

    before, _, word = line.rpartition(" ")
    if not before:
        print(*(command for command in COMMANDS if command.startswith(word)), sep="\n")
    arguments = parse_arguments(before.split())
    dirs = ConfigDirs(arguments.folders, arguments.config_name or PRIMARY, arguments.overrides)
    # Hydra would refuse a value without its +, and only the files change which keys there are.
    choices = [
        each
        for each in arguments.overrides
        if key_of(each) in (*GROUPS, "hydra/launcher") and "," not in each
    ]
    if not word.startswith("-"):
        with env_override({"COMP_LINE": " ".join(["runner", *choices, word])}):
            ask_hydra(dirs, ["-sc", request])
