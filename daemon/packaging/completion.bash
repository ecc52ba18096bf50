# Completes from the programs' own help, so it cannot fall behind them.
_pkseed() {
    local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} commands command= each
    commands=$("$program" --help | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command ]] && grep -qxF -- "$each" <<<"$commands" && command=$each
    done
    if [[ $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$("$program" $command --help | grep -o -- '--[a-z-]*')" -- "$word")
    elif [[ -z $command ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
    fi
}
complete -o default -F _pkseed pkseed pkseedd
