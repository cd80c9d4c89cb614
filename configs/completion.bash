# shellcheck shell=bash
# bash-completion reads this on first use. The words come from the installed program.
eval "$(opdiff completion bash)"
